// Subscripts, as gfortran 11 to 14 pass them.
#pragma once

#include "coarrays/section.hpp"

namespace weft::coarrays {

struct Triplet {
  std::size_t count() const {
    return stride == 0 ? 0 : std::max<std::ptrdiff_t>((last - first + stride) / stride, 0);
  }

  std::ptrdiff_t first;
  std::ptrdiff_t last;
  std::ptrdiff_t stride;
};

// A vector subscript's values, which may be integers of any kind.
inline std::vector<std::ptrdiff_t> indices_in(const void *vector, std::size_t count, int kind) {
  std::vector<std::ptrdiff_t> indices(count);
  with_integer(kind, [&]<class Integer>(Integer) {
    std::copy_n(static_cast<const Integer *>(vector), count, indices.begin());
  });
  return indices;
}

// These select along one dimension of an array. `lower` is its lower bound, and `step` the bytes
// from one index to the next.
inline void select(Section &section, Triplet triplet, std::ptrdiff_t lower, std::ptrdiff_t step) {
  section.first += (triplet.first - lower) * step;
  section.add_axis(triplet.count(), triplet.stride * step);
}

inline void select(Section &section, std::vector<std::ptrdiff_t> indices, std::ptrdiff_t lower,
                   std::ptrdiff_t step) {
  for (std::ptrdiff_t &index : indices)
    index = (index - lower) * step;
  section.add_axis(std::move(indices));
}

// Gives an allocatable array the shape of a value that is about to be assigned to it.
inline void reallocate(Descriptor &array, std::span<const std::size_t> extents) {
  const std::span dimensions(array.dimensions, array.rank);
  if (array.rank > 0 && extents.size() != dimensions.size()) // The value is a scalar.
    return;
  if (array.data && std::ranges::equal(dimensions, extents, {}, &Dimension::extent))
    return;
  for (std::size_t axis = 0; axis < dimensions.size(); ++axis)
    dimensions[axis] = {0, 1, static_cast<std::ptrdiff_t>(extents[axis])};
  std::free(array.data);
  array.point_at(std::malloc(std::max(array.count() * array.element_size, 1UL)));
  if (!array.data)
    throw std::bad_alloc();
}

inline std::vector<std::size_t> extents_of(const Section &section) {
  std::vector<std::size_t> extents(section.rank());
  for (int axis = 0; axis < section.rank(); ++axis)
    extents[axis] = section.extent(axis);
  return extents;
}

} // namespace weft::coarrays
