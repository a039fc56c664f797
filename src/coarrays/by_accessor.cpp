// Coindexed assignment in gfortran 15 and later.
//
// An accessor runs on this image if it can: the coarray must be mapped here, and hold no addresses
// that the accessor might follow. Otherwise it is an errand for the coarray's owner.
#include "coarrays/compiler.hpp"
#include "coarrays/components.hpp"
#include "coarrays/footprint.hpp"
#include "coarrays/teams.hpp"
#include "coarrays/transfers.hpp"
#include "node/copy.hpp"

namespace weft::coarrays {
namespace {

using Purpose = Accessor::Purpose;

// Such an errand may follow a pointer into any coarray. Relaxed: the program orders its own
// threads.
std::atomic<bool> has_posted_to_structure = false;

// Where an accessor that runs on this image can reach another image's copy, or else null.
std::byte *usable_copy(const Coarray &coarray, WorldPe pe) {
  if (images->is_checked && coarray.is_of_intrinsic_type())
    return nullptr;
  if (pe == images->me)
    return coarray.memory.data();
  if (!coarray.is_of_intrinsic_type())
    return nullptr;
  if (has_posted_to_structure.load(std::memory_order_relaxed)) [[unlikely]] {
    has_posted_to_structure = false;
    errands::complete(coindexed_assignment);
  }
  return images->mapping_of(coarray.memory.data(), pe);
}

bool needs_footprint(const Accessor &accessor) {
  if (accessor.coarray.is_of_intrinsic_type())
    return images->is_checked || accessor.may_hold_address();
  if (accessor.may_hold_address())
    throw Error(
        "gfortran cannot pass this vector subscript to another image; copy it to an array of "
        "fixed size first");
  return false;
}

void count_mapped(const Value &value, WorldPe pe) {
  if (images->is_observed) [[unlikely]]
    images->count_transfer(value.bytes(), pe, rma::Path::shared_memory);
}

[[gnu::noinline]] void set_elsewhere(const Accessor &setter, WorldPe pe, const Value &value) {
  if (needs_footprint(setter))
    return set_by_puts(setter, pe, value);
  const auto write = [&](Writer &errand) {
    setter.write_to(errand);
    errand.add(bytes_of(Purpose::set));
    value.write_to(errand);
  };
  errands::post(coindexed_assignment, pe, Errand::run_accessor, std::cref(write));
  if (!setter.coarray.is_of_intrinsic_type())
    has_posted_to_structure.store(true, std::memory_order_relaxed);
}

// An accessor assumes that its two sides do not overlap, and that its value has no gaps.
[[gnu::noinline]] void set_from_copy(const Accessor &setter, std::byte *copy, const Value &value) {
  Buffer bytes;
  Writer writer(bytes);
  value.write_to(writer);
  Reader reader(bytes);
  Descriptor storage;
  setter.set(copy, Value::read_from(reader, storage));
}

void set_remote(const Accessor &setter, WorldPe pe, const Value &value) {
  std::byte *copy = usable_copy(setter.coarray, pe);
  if (!copy)
    return set_elsewhere(setter, pe, value);
  if (value.array && (pe == images->me || !Section(*value.array, 0).is_packed()))
    set_from_copy(setter, copy, value);
  else
    setter.set(copy, value);
  count_mapped(value, pe);
}

// Gives `use` the value, which lasts only until it returns. `found` says what to expect, and is
// left owning the value if that is an array.
void with_remote(const Accessor &getter, WorldPe pe, Found &found, auto use) {
  const Coarray &coarray = getter.coarray;
  Value &value = found.value;
  if (std::byte *copy = usable_copy(coarray, pe)) {
    getter.get(copy, found);
    count_mapped(value, pe);
    return use(value);
  }
  if (!value.array && coarray.is_of_intrinsic_type()) {
    // The getter only computes the element's address, which is symmetric.
    getter.get(coarray.memory.data(), found);
    coarray.check_bounds({value.scalar, value.bytes()});
    Buffer element(value.bytes());
    errands::complete(coindexed_reference);
    images->get(coindexed_reference, element.data(), value.scalar, {element.size(), 1, 0, 0}, pe,
                rma::Completion::blocking);
    return use(Value{nullptr, element.data(), value.size, value.length});
  }
  if (needs_footprint(getter)) {
    get_array_by_gets(getter, pe, found);
    return use(value);
  }
  Parcel result = errands::ask(coindexed_reference, pe, Errand::run_accessor, [&](Writer &errand) {
    getter.write_to(errand);
    errand.add(bytes_of(Purpose::get));
    errand.add(
        bytes_of(std::array<std::size_t, 3>{value.array != nullptr, value.size, value.length}));
  });
  Reader reader(result);
  Descriptor storage;
  const Value sent = Value::read_from(reader, storage);
  if (!sent.array)
    return use(sent);
  found.hold(sent, reader.keep({sent.array->data, sent.bytes()}));
  use(value);
}

// It saves a copy if the getter fills the compiler's temporary array itself. The getter takes the
// bounds of that array to begin at 1.
bool try_get_in_place(const Accessor &getter, WorldPe pe, const Descriptor &dest) {
  std::byte *copy = usable_copy(getter.coarray, pe);
  if (!copy || !dest.data || !getter.coarray.is_of_intrinsic_type() ||
      !Section(dest, 0).is_packed())
    return false;
  Descriptor array = Descriptor::copy_of(dest);
  for (Dimension &dimension : std::span(array.dimensions, array.rank))
    dimension = {0, 1, static_cast<std::ptrdiff_t>(dimension.extent())};
  array.point_at(dest.data);
  Value result{&array, nullptr, 0, 1};
  if (result.bytes() == 0) // The getter might not recognise the shape, and reallocate the array.
    return true;
  getter.get(copy, result);
  count_mapped(result, pe);
  return true;
}

void *resized(void *block, std::size_t size) {
  void *result = std::realloc(block, std::max(size, 1UL));
  if (!result)
    throw std::bad_alloc();
  return result;
}

// The program's descriptor has the right shape already, unless it may be reallocated.
void store_array(Descriptor &dest, Found &found, bool may_reallocate) {
  const Descriptor &source = *found.value.array;
  const auto reshape = [&](void *elements) {
    std::memcpy(&dest, &source, source.bytes().size());
    dest.point_at(elements);
  };
  if (!dest.data && source.data) // The program takes the block over, which saves a copy.
    return reshape(found.release().release());
  if (may_reallocate || !dest.data)
    reshape(resized(dest.data, source.count() * source.element_size));
  assign(Section(dest, 0), Section(source, 0));
}

} // namespace

void run_accessor(Reader &errand, Writer &result) {
  Descriptor section, array;
  const Accessor accessor = Accessor::read_from(errand, section);
  std::byte *own = accessor.coarray.memory.data();
  switch (errand.next<Purpose>()) {
  case Purpose::set: return accessor.set(own, Value::read_from(errand, array));
  case Purpose::test: return result.add(bytes_of(accessor.is_allocated()));
  case Purpose::get:
    const auto [is_array, size, length] = errand.next<std::array<std::size_t, 3>>();
    Found found(is_array, size, length);
    accessor.get(own, found);
    if (!is_array && !found.value.scalar)
      throw Error("the component is not allocated or associated");
    return found.value.write_to(result, found.release());
  }
}

#pragma GCC visibility push(default)
extern "C" {

void _gfortran_caf_register_accessor(int hash, void (*function)()) {
  Accessor::add(hash, function);
}

void _gfortran_caf_register_accessors_finish() {}

int _gfortran_caf_get_remote_function_index(int hash) try {
  return Accessor::index_for(hash, __builtin_return_address(0));
} catch (const Error &error) {
  fail_statement(coindexed_reference, error.what());
}

void _gfortran_caf_send_to_remote(void *token, const Descriptor *section, const std::size_t *length,
                                  int image, std::size_t size, std::byte *scalar,
                                  const std::size_t *value_length, Descriptor *array, int index,
                                  const std::byte *arguments, std::size_t arguments_size, int *stat,
                                  void *const *team, const int *team_number) {
  execute(coindexed_assignment, Activity::transfer, [&] {
    const Status status(stat);
    set_remote(Accessor(index, coarray_of(token), section, {arguments, arguments_size}, length),
               selected_pe(image, team, team_number),
               {array, scalar, size, value_length ? *value_length : 1});
  });
}

void _gfortran_caf_get_from_remote(void *token, const Descriptor *section,
                                   const std::size_t *length, int image, std::size_t size,
                                   void **dest, std::size_t *dest_length, Descriptor *array,
                                   bool may_reallocate, int index, const std::byte *arguments,
                                   std::size_t arguments_size, int *stat, void *const *team,
                                   const int *team_number) {
  execute(coindexed_reference, Activity::transfer, [&] {
    const Status status(stat);
    const Accessor getter(index, coarray_of(token), section, {arguments, arguments_size}, length);
    const WorldPe pe = selected_pe(image, team, team_number);
    if (array && !may_reallocate && !dest_length && try_get_in_place(getter, pe, *array))
      return;
    Found found(array, size, dest_length ? *dest_length : 1);
    with_remote(getter, pe, found, [&](const Value &value) {
      if (array) {
        store_array(*array, found, may_reallocate);
        *dest = array->data;
      } else {
        if (may_reallocate || !*dest)
          *dest = resized(*dest, value.bytes());
        node::copy(*dest, value.scalar, value.bytes());
      }
      if (dest_length)
        *dest_length = value.length;
      else if (!getter.coarray.is_of_intrinsic_type())
        fetch_components(array ? Section(*array, 0)
                               : Section(static_cast<std::byte *>(*dest), {Type::derived, 0, size}),
                         pe);
    });
  });
}

// Only version 16 passes the teams.
void _gfortran_caf_transfer_between_remotes(
    void *dest_token, const Descriptor *dest_section, const std::size_t *dest_length,
    int dest_image, int dest_index, const std::byte *dest_arguments,
    std::size_t dest_arguments_size, void *source_token, const Descriptor *source_section,
    const std::size_t *source_length, int source_image, int source_index,
    const std::byte *source_arguments, std::size_t source_arguments_size, std::size_t size,
    bool is_scalar, int *dest_stat, int *source_stat, void *const *dest_team,
    const int *dest_team_number, void *const *source_team, const int *source_team_number) {
  execute(coindexed_assignment, Activity::transfer, [&] {
    const Status dest_status(dest_stat), source_status(source_stat);
    const Accessor setter(dest_index, coarray_of(dest_token), dest_section,
                          {dest_arguments, dest_arguments_size}, dest_length);
    const Accessor getter(source_index, coarray_of(source_token), source_section,
                          {source_arguments, source_arguments_size}, source_length);
    const bool has_teams = gfortran_version() >= 16;
    const WorldPe to =
        has_teams ? selected_pe(dest_image, dest_team, dest_team_number) : pe_of(dest_image);
    const WorldPe from = has_teams ? selected_pe(source_image, source_team, source_team_number)
                                   : pe_of(source_image);
    // The size that gfortran passes is often that of something else.
    const Descriptor &source = getter.coarray.shape;
    const bool is_number = getter.coarray.is_of_intrinsic_type() && source.type != Type::character;
    Found found(!is_scalar, is_number ? source.element_size : size,
                source_length ? *source_length : 1);
    with_remote(getter, from, found, [&](const Value &value) { set_remote(setter, to, value); });
  });
}

int _gfortran_caf_is_present_on_remote(void *token, int image, int index,
                                       const std::byte *arguments, std::size_t arguments_size) {
  if (!token) // gfortran also asks this of a whole coarray.
    return false;
  return execute(coindexed_reference, Activity::transfer, [&] {
    const Accessor tester(index, coarray_of(token), nullptr, {arguments, arguments_size}, nullptr);
    Parcel result =
        errands::ask(coindexed_reference, pe_of(image), Errand::run_accessor, [&](Writer &errand) {
          tester.write_to(errand);
          errand.add(bytes_of(Purpose::test));
        });
    return Reader(result).next<bool>();
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
