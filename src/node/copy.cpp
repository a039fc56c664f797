#include "node/copy.hpp"

namespace weft::node {
namespace {

// With a constant block size, each block is one load and one store.
template <class Size>
void copy_blocks(std::byte *dest, const std::byte *source, Strides strides, Size block) {
#pragma GCC unroll 4
  for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(strides.count); ++i)
    std::memmove(dest + i * strides.dest, source + i * strides.source, block);
}

template <std::size_t Size>
constexpr std::integral_constant<std::size_t, Size> constant;

} // namespace

void copy_strided(std::byte *dest, const std::byte *source, const Strides &strides) {
  switch (strides.block) {
  case 1: return copy_blocks(dest, source, strides, constant<1>);
  case 2: return copy_blocks(dest, source, strides, constant<2>);
  case 4: return copy_blocks(dest, source, strides, constant<4>);
  case 8: return copy_blocks(dest, source, strides, constant<8>);
  case 16: return copy_blocks(dest, source, strides, constant<16>);
  default: return copy_blocks(dest, source, strides, strides.block);
  }
}

} // namespace weft::node
