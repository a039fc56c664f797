// How gfortran describes an array or a scalar to its libraries, and to a procedure without BIND(C).
#pragma once

#include "base/types.hpp"

#include <utility>

namespace weft::gfortran {

inline constexpr int most_dimensions = 15;

enum class Type : signed char { integer = 1, logical, real, complex, derived, character };

struct Dimension {
  std::size_t extent() const { return std::max<std::ptrdiff_t>(upper - lower + 1, 0); }

  std::ptrdiff_t stride; // In units of the descriptor's span.
  std::ptrdiff_t lower;
  std::ptrdiff_t upper;
};

// The compiler's own descriptors end after their last dimension, so never copy one whole.
struct Descriptor {
  static constexpr std::size_t size_with(int dimensions) {
    return offsetof(Descriptor, dimensions) + dimensions * sizeof(Dimension);
  }
  static Descriptor copy_of(const Descriptor &original) {
    Descriptor copy;
    std::memcpy(&copy, &original, size_with(original.rank));
    return copy;
  }

  Bytes bytes() const { return {reinterpret_cast<const std::byte *>(this), size_with(rank)}; }

  std::size_t count() const {
    std::size_t count = 1;
    for (int index = 0; index < rank; ++index)
      count *= dimensions[index].extent();
    return count;
  }

  // The bytes from one index to the next. gfortran leaves the span unset if it allocates an array
  // for the result of an intrinsic such as RESHAPE, so only one that could be a structure's size
  // counts.
  std::ptrdiff_t step(int dimension) const {
    const auto size = static_cast<std::ptrdiff_t>(element_size);
    const bool is_plausible = span > size && std::cmp_less(span, size + 1_MiB);
    return dimensions[dimension].stride * (is_plausible ? span : size);
  }

  // Keeps the bounds, and describes elements that lie end to end at `elements`.
  void point_at(const void *elements) {
    data = static_cast<std::byte *>(const_cast<void *>(elements));
    span = element_size;
    offset = 0;
    std::ptrdiff_t stride = 1;
    for (Dimension &dimension : std::span(dimensions, rank)) {
      dimension.stride = stride;
      offset -= dimension.lower * stride;
      stride *= dimension.extent();
    }
  }

  std::byte *data; // The first element.
  std::ptrdiff_t offset;
  std::size_t element_size;
  int version;
  std::uint8_t rank;
  Type type;
  short attribute;
  std::ptrdiff_t span; // It exceeds the element's size if the elements are components of others.
  Dimension dimensions[most_dimensions];
};

} // namespace weft::gfortran
