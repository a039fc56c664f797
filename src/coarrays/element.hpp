// The type of an array's elements, and the conversions of intrinsic assignment.
#pragma once

#include "api/gfortran.hpp"

#include <cfloat>

namespace weft::coarrays {

using gfortran::Descriptor;
using gfortran::Dimension;
using gfortran::most_dimensions;
using gfortran::Type;

struct Element {
  bool operator==(const Element &) const = default;

  Type type;
  int kind;
  std::size_t size;
};

// The types of INTEGER(16) and REAL(16).
__extension__ using Integer16 = __int128;
#if LDBL_MANT_DIG == 113
using Real16 = long double;
#else
using Real16 = __float128;
#endif

// These two call `visit` with a zero of the C++ type that has this kind.
void with_integer(int kind, auto visit) {
  switch (kind) {
  case 1: return visit(std::int8_t{});
  case 2: return visit(std::int16_t{});
  case 4: return visit(std::int32_t{});
  case 8: return visit(std::int64_t{});
  default: return visit(Integer16{});
  }
}
void with_real(int kind, auto visit) {
  switch (kind) {
  case 4: return visit(0.0F);
  case 8: return visit(0.0);
  case 10: return visit(0.0L);
  default: return visit(Real16{});
  }
}

// Assigns `count` elements that lie end to end. The two arrays must not overlap.
void convert(std::byte *dest, Element to, const std::byte *source, Element from, std::size_t count);

} // namespace weft::coarrays
