#include "node/copy.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace weft::node {
namespace {

// On AMD's family 25, a string instruction is 15 times slower if the destination lies just beyond
// the source's place in its page, as when a get goes from the heap to a large block of malloc's.
// On family 26 it is twice as fast as a loop.
bool has_slow_string_copies() {
#if defined(__x86_64__)
  unsigned version = 0, unused = 0;
  __get_cpuid(1, &version, &unused, &unused, &unused);
  const unsigned family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
  return __builtin_cpu_is("amd") && family == 25;
#else
  return false;
#endif
}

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

void copy_long(std::byte *dest, const std::byte *source, std::size_t bytes) {
  const std::size_t ahead =
      reinterpret_cast<std::uintptr_t>(dest) - reinterpret_cast<std::uintptr_t>(source);
  std::size_t piece = bytes;
  // A piece must not overwrite the next one's source.
  if (ahead % 4_KiB > 0 && ahead % 4_KiB < 32 && ahead >= bytes)
    if (static const bool is_slow = has_slow_string_copies(); is_slow)
      piece = 1_KiB;
  for (std::size_t at = 0; at < bytes; at += piece)
    std::memmove(dest + at, source + at, std::min(bytes - at, piece));
}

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
