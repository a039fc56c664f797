#include "api/fortran_module/pointers.hpp"

#include "api/common.hpp"
#include "api/memory.hpp"

namespace weft::api::fortran {
namespace {

void refuse_pointer(Routine routine, int *stat, std::string_view reason) {
  if (!stat)
    fail_with(routine, reason);
  *stat = 1;
}

// An argument that has an integer of either kind for each dimension of the pointer.
std::vector<std::ptrdiff_t> per_dimension(Routine routine, const char *name, const Array &values,
                                          std::size_t rank) {
  if (values.size() != rank)
    fail(routine, "the size of {} is {}, but the pointer has rank {}", name, values.size(), rank);
  std::vector<std::ptrdiff_t> result;
  for (std::size_t index = 0; index < rank; ++index) {
    const void *value = values.address_of(index * values.element_size());
    result.push_back(values.element_size() == sizeof(std::int32_t)
                         ? *static_cast<const std::int32_t *>(value)
                         : *static_cast<const std::int64_t *>(value));
  }
  return result;
}

// Describes a contiguous array, all but its start, and returns the number of its elements.
std::size_t describe_array(Routine routine, const NewPointer &pointer, const Array &shape,
                           const Array &lower) {
  const auto extents = per_dimension(routine, "shape", shape, pointer.rank);
  const auto lower_bounds = lower.is_present()
                                ? per_dimension(routine, "lower", lower, pointer.rank)
                                : std::vector<std::ptrdiff_t>(pointer.rank, 1);
  Descriptor &array = *static_cast<Descriptor *>(pointer.variable);
  array.element_size = pointer.element_size;
  array.version = 0;
  array.rank = pointer.rank;
  array.type = pointer.type;
  array.attribute = 0;
  array.span = static_cast<std::ptrdiff_t>(pointer.element_size);

  std::size_t elements = 1;
  std::size_t offset = 0; // It is unsigned, since an absurd shape may make it overflow.
  for (std::size_t index = 0; index < pointer.rank; ++index) {
    const std::ptrdiff_t extent = std::max<std::ptrdiff_t>(extents[index], 0);
    const std::ptrdiff_t first = lower_bounds[index];
    array.dimensions[index] = {static_cast<std::ptrdiff_t>(elements), first, first - 1 + extent};
    offset -= first * elements;
    elements = saturating_product(elements, extent);
  }
  array.offset = static_cast<std::ptrdiff_t>(offset);
  return elements;
}

} // namespace

void allocate(Routine routine, NewPointer pointer, const Array &shape, int *stat,
              const Array &lower) {
  const std::size_t elements =
      pointer.rank > 0 ? describe_array(routine, pointer, shape, lower) : 1;
  const std::size_t bytes = saturating_product(elements, pointer.element_size);
  // An array of no elements must be associated too.
  void *block = heap_malloc(routine, std::max<std::size_t>(bytes, 1));
  std::memcpy(pointer.variable, &block, sizeof block); // A descriptor begins with the address.
  if (!block)
    refuse_pointer(
        routine, stat,
        fmt::format("the symmetric heap has no room for {} bytes; raise SHMEM_SYMMETRIC_SIZE",
                    bytes));
  else if (stat)
    *stat = 0;
}

void deallocate(Routine routine, Descriptor &pointer, int *stat) {
  void *block = pointer.data;
  if (!block)
    return refuse_pointer(routine, stat, "the pointer is not associated");
  if (const auto complaint = running(routine).heap->complaint_about(block))
    return refuse_pointer(routine, stat, fmt::format("{} {}", block, complaint->text));
  heap_free(routine, block);
  pointer.data = nullptr;
  if (stat)
    *stat = 0;
}

} // namespace weft::api::fortran
