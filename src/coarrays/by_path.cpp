// Coindexed assignment in gfortran 11 to 14, for a coarray that has allocatable or pointer
// components.
#include "coarrays/components.hpp"
#include "coarrays/path.hpp"
#include "coarrays/transfers.hpp"

namespace weft::coarrays {
namespace {

// A value travels as its element type, its extents, and its elements.
void write_value(Writer &writer, const Section &value) {
  writer.add(bytes_of(value.element));
  const std::vector<std::size_t> extents = extents_of(value);
  writer.add(std::as_bytes(std::span(extents)));
  writer.add_elements(value);
}

Section read_value(Reader &reader) {
  const auto &element = reader.next<Element>();
  const auto extents = reader.next_array<std::size_t>();
  return Section::packed(reader.next_elements().data(), element, extents);
}

// The race detector needs the addresses, which only the owner can find.
void note_access(Routine routine, const Path &path, WorldPe pe) {
  if (!images->is_checked) [[likely]]
    return;
  Parcel result = errands::ask(routine, pe, Errand::locate_component,
                               [&](Writer &errand) { path.write_to(errand); });
  Reader reader(result);
  const auto &runs = reader.next<Section::Runs>();
  while (!reader.is_done())
    images->note_access(routine, routine == coindexed_assignment, pe,
                        {reader.next<const std::byte *>(), runs.block}, runs.blocks, runs.stride);
}

void put_by_path(const Path &path, WorldPe pe, const Section &source) {
  if (!path.leaves_coarray())
    return put({path.coarray(), pe, path.follow()}, source);
  note_access(coindexed_assignment, path, pe);
  if (pe == images->me)
    return assign(path.follow(), source);
  errands::post(coindexed_assignment, pe, Errand::assign_component, [&](Writer &errand) {
    path.write_to(errand);
    write_value(errand, source);
  });
}

// The result lies in `storage`.
Section get_by_path(const Path &path, WorldPe pe, Parcel &storage) {
  if (path.leaves_coarray()) {
    note_access(coindexed_reference, path, pe);
    storage = errands::ask(coindexed_reference, pe, Errand::read_component,
                           [&](Writer &errand) { path.write_to(errand); });
    Reader result(storage);
    return read_value(result);
  }
  const Coindexed source{path.coarray(), pe, path.follow()};
  source.coarray.check_bounds(source.section.hull());
  storage.fields.resize(source.section.count() * source.section.element.size);
  Section value =
      Section::packed(storage.fields.data(), source.section.element, extents_of(source.section));
  get(value, source);
  return value;
}

} // namespace

void assign_component(Reader &errand, Writer &) {
  const Path path(errand);
  assign(path.follow(), read_value(errand));
}

void read_component(Reader &errand, Writer &result) { write_value(result, Path(errand).follow()); }

void test_component(Reader &errand, Writer &result) {
  result.add(bytes_of(Path(errand).try_follow().has_value()));
}

void locate_component(Reader &errand, Writer &result) {
  const Section section = Path(errand).follow();
  const Section::Runs runs = section.runs();
  result.add(bytes_of(runs));
  section.for_each_run(runs, [&](const std::byte *run, std::size_t) { result.add(bytes_of(run)); });
}

#pragma GCC visibility push(default)
extern "C" {

// Fortran never reallocates a coindexed left side, whatever the compiler's second flag says.
void _gfortran_caf_send_by_ref(void *token, int image, const Descriptor *source,
                               const Reference *path, int dest_kind, int source_kind, bool, bool,
                               int *stat, int dest_type) {
  execute(coindexed_assignment, Activity::transfer, [&] {
    const Status status(stat);
    put_by_path(Path(coarray_of(token), path, Type(dest_type), dest_kind), pe_of(image),
                Section(*source, source_kind));
  });
}

void _gfortran_caf_get_by_ref(void *token, int image, Descriptor *dest, const Reference *path,
                              int dest_kind, int source_kind, bool, bool may_reallocate, int *stat,
                              int source_type) {
  execute(coindexed_reference, Activity::transfer, [&] {
    const Status status(stat);
    Parcel storage;
    const Section value = get_by_path(Path(coarray_of(token), path, Type(source_type), source_kind),
                                      pe_of(image), storage);
    fetch_components(value, pe_of(image));
    if (may_reallocate || !dest->data)
      reallocate(*dest, extents_of(value));
    assign(Section(*dest, dest_kind), value);
  });
}

void _gfortran_caf_sendget_by_ref(void *dest_token, int dest_image, const Reference *dest_path,
                                  void *source_token, int source_image,
                                  const Reference *source_path, int dest_kind, int source_kind,
                                  bool, int *dest_stat, int *source_stat, int dest_type,
                                  int source_type) {
  execute(coindexed_assignment, Activity::transfer, [&] {
    const Status dest_status(dest_stat), source_status(source_stat);
    Parcel storage;
    const Section value =
        get_by_path(Path(coarray_of(source_token), source_path, Type(source_type), source_kind),
                    pe_of(source_image), storage);
    fetch_components(value, pe_of(source_image));
    // The left side may be a component of this image's, with no image selector.
    const Path dest(coarray_of(dest_token), dest_path, Type(dest_type), dest_kind);
    if (Descriptor *array = pe_of(dest_image) == images->me ? dest.whole_component() : nullptr)
      reallocate(*array, extents_of(value));
    put_by_path(dest, pe_of(dest_image), value);
  });
}

int _gfortran_caf_is_present(void *token, int image, const Reference *first) {
  return execute(coindexed_reference, Activity::transfer, [&] {
    const Path path(coarray_of(token), first, Type::derived, 0);
    Parcel result = errands::ask(coindexed_reference, pe_of(image), Errand::test_component,
                                 [&](Writer &errand) { path.write_to(errand); });
    return Reader(result).next<bool>();
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
