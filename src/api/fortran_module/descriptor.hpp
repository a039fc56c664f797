// How gfortran describes an array to a procedure without BIND(C).
//
// The standard's descriptor for BIND(C) is not safe. gfortran 12 to 16 compute its strides from
// `span`, which they leave unset in an array that is allocated by `a = reshape(...)` or the like.
// Here strides need no `span`: if it would differ from the element's size, gfortran passes a copy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace weft::api::fortran {

struct Descriptor {
  static constexpr int max_rank = 15;
  static constexpr std::ptrdiff_t assumed_size = -1; // As the last upper bound.

  enum class Type : std::int8_t { integer = 1, logical, real, complex };

  struct Dimension {
    std::ptrdiff_t stride; // In elements.
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t upper_bound;

    std::size_t extent() const {
      return std::max<std::ptrdiff_t>(upper_bound - lower_bound + 1, 0);
    }
  };

  std::byte *start;
  std::ptrdiff_t offset; // In elements, from the start to where all subscripts are 0.
  std::size_t element_size;
  int version;
  std::uint8_t rank;
  Type type;
  std::int16_t attribute;
  std::ptrdiff_t span;
  Dimension dimensions[max_rank]; // Only the first `rank` exist.
};

} // namespace weft::api::fortran
