#include "node/copy.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace weft::node {
namespace {

// Zero for any other maker's processor.
unsigned amd_family() {
#if defined(__x86_64__)
  unsigned version = 0, unused = 0;
  __get_cpuid(1, &version, &unused, &unused, &unused);
  return __builtin_cpu_is("amd") ? (version >> 8 & 0xf) + (version >> 20 & 0xff) : 0;
#else
  return 0;
#endif
}

// On AMD's processors, glibc uses a string instruction from about 2 KiB up to the size of the L2
// cache. On family 25 that is 15 times slower than a loop if the destination lies just beyond the
// source's place in its page, as when a get goes from the heap to a large block of malloc's. At
// other places, family 26 is a fifth faster with the instruction, even beyond the cache.
std::size_t best_piece(std::size_t ahead_in_page) {
  static const unsigned family = amd_family();
  if (family == 25 && ahead_in_page > 0 && ahead_in_page < 32)
    return 1_KiB;
  return family == 26 && (ahead_in_page == 0 || ahead_in_page >= 256) ? 256_KiB : any_size;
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
  // A piece must not overwrite the next one's source.
  const std::size_t piece = ahead >= bytes ? best_piece(ahead % 4_KiB) : bytes;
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
