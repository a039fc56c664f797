// Coindexed assignment in gfortran 11 to 14, for a coarray with no allocatable or pointer
// components. The compiler passes the section's offset in the coarray, and a descriptor for its
// shape.
#include "coarrays/components.hpp"
#include "coarrays/subscripts.hpp"
#include "coarrays/teams.hpp"
#include "coarrays/transfers.hpp"

namespace weft::coarrays {
namespace {

// If any subscript is a vector, the descriptor is the whole array's, and each dimension has one of
// these.
struct Subscript {
  std::size_t vector_size; // Zero for a triplet.
  union {
    struct {
      const void *values;
      int kind;
    } vector;
    Triplet triplet;
  };
};

struct Designator {
  void *token;
  std::size_t offset;
  const Descriptor &array;
  const Subscript *subscripts;
  int kind;
};

// For a scalar complex coarray, gfortran passes the offset of a temporary copy.
std::byte *start_of(const Coarray &coarray, const Designator &designator) {
  const bool is_whole = designator.array.element_size == coarray.memory.size();
  return coarray.memory.data() +
         (is_whole && designator.array.type == Type::complex ? 0 : designator.offset);
}

Coindexed resolve(const Designator &designator, WorldPe pe) {
  const Coarray &coarray = coarray_of(designator.token);
  const Descriptor &array = designator.array;
  Section section(array, start_of(coarray, designator), designator.kind);
  // For a substring, gfortran passes the length of the whole string. At least keep within that.
  if (const std::size_t length = coarray.shape.element_size;
      coarray.shape.type == Type::character && length == array.element_size && length > 0)
    section.element.size -= designator.offset % length;
  if (!designator.subscripts)
    return {coarray, pe, std::move(section)};

  Section selected(section.first, section.element);
  for (int axis = 0; axis < array.rank; ++axis) {
    const Subscript &subscript = designator.subscripts[axis];
    const std::ptrdiff_t lower = array.dimensions[axis].lower;
    if (subscript.vector_size > 0)
      select(selected,
             indices_in(subscript.vector.values, subscript.vector_size, subscript.vector.kind),
             lower, array.step(axis));
    else
      select(selected, subscript.triplet, lower, array.step(axis));
  }
  return {coarray, pe, std::move(selected)};
}

// The hot path is for one number that needs no conversion. Returns its address, or else null.
[[gnu::always_inline]] inline std::byte *plain_element(const Designator &remote,
                                                       const Descriptor &local, int local_kind) {
  const Descriptor &array = remote.array;
  if (array.rank != 0 || local.rank != 0 || array.type != local.type || remote.kind != local_kind ||
      array.element_size != local.element_size || array.type > Type::complex)
    return nullptr;
  const MutableBytes memory = coarray_of(remote.token).memory;
  return remote.offset < memory.size() && array.element_size <= memory.size() - remote.offset
             ? &memory[remote.offset]
             : nullptr;
}

[[gnu::noinline]] void put_section(const Designator &dest, WorldPe pe, const Descriptor &source,
                                   int kind) {
  put(resolve(dest, pe), Section(source, kind));
}

// The compiler leaves it to the library to allocate a left side that is not allocated.
[[gnu::noinline]] void get_section(Descriptor &dest, int kind, const Designator &source,
                                   WorldPe pe) {
  const Coindexed remote = resolve(source, pe);
  if (!dest.data && dest.rank > 0) {
    std::vector<std::size_t> extents = extents_of(remote.section);
    // Beside a vector subscript, a single index looks like a triplet.
    while (std::ssize(extents) > dest.rank && std::ranges::count(extents, 1) > 0)
      extents.erase(std::ranges::find(extents, 1));
    reallocate(dest, extents);
  }
  const Section local(dest, kind);
  get(local, remote);
  fetch_components(local, pe);
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

// The unnamed argument of these three says whether the sides may overlap, which the addresses show.
void _gfortran_caf_send(void *token, std::size_t offset, int image, const Descriptor *dest,
                        const Subscript *subscripts, const Descriptor *source, int dest_kind,
                        int source_kind, bool, int *stat, void *const *team) {
  execute(coindexed_assignment, Activity::transfer, [&] {
    const Status status(stat);
    const WorldPe pe = selected_pe(image, team);
    const Designator remote{token, offset, *dest, subscripts, dest_kind};
    std::byte *element = plain_element(remote, *source, source_kind);
    if (!element)
      return put_section(remote, pe, *source, source_kind);
    errands::complete(coindexed_assignment);
    images->put(coindexed_assignment, element, source->data, {dest->element_size, 1, 0, 0}, pe);
    finish_puts();
  });
}

void _gfortran_caf_get(void *token, std::size_t offset, int image, const Descriptor *source,
                       const Subscript *subscripts, Descriptor *dest, int source_kind,
                       int dest_kind, bool, int *stat) {
  execute(coindexed_reference, Activity::transfer, [&] {
    const Status status(stat);
    const Designator remote{token, offset, *source, subscripts, source_kind};
    const std::byte *element = plain_element(remote, *dest, dest_kind);
    if (!element)
      return get_section(*dest, dest_kind, remote, pe_of(image));
    errands::complete(coindexed_reference);
    images->get(coindexed_reference, dest->data, element, {dest->element_size, 1, 0, 0},
                pe_of(image), rma::Completion::blocking);
  });
}

void _gfortran_caf_sendget(void *dest_token, std::size_t dest_offset, int dest_image,
                           const Descriptor *dest, const Subscript *dest_subscripts,
                           void *source_token, std::size_t source_offset, int source_image,
                           const Descriptor *source, const Subscript *source_subscripts,
                           int dest_kind, int source_kind, bool, int *stat) {
  execute(coindexed_assignment, Activity::transfer, [&] {
    const Status status(stat);
    const Coindexed from =
        resolve({source_token, source_offset, *source, source_subscripts, source_kind},
                pe_of(source_image));
    const Coindexed to =
        resolve({dest_token, dest_offset, *dest, dest_subscripts, dest_kind}, pe_of(dest_image));
    copy_between_images(to, from);
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
