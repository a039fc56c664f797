// Copies between mapped memory.
#pragma once

#include "base/types.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace weft::node {

// glibc copies anything longer with a string instruction, which some processors need to avoid.
inline constexpr std::size_t short_copy = 2000;
void copy_long(std::byte *dest, const std::byte *source, std::size_t bytes);

// A word is written exactly once. memmove may store it twice, and the second store could undo
// what a PE that had seen the first wrote back.
inline void copy(void *dest, const void *source, std::size_t bytes) {
  if (bytes == 8)
    std::memmove(dest, source, 8);
  else if (bytes == 4)
    std::memmove(dest, source, 4);
  else if (bytes == 2)
    std::memmove(dest, source, 2);
  else if (bytes == 1)
    std::memmove(dest, source, 1);
  else if (bytes <= short_copy)
    std::memmove(dest, source, bytes);
  else
    copy_long(static_cast<std::byte *>(dest), static_cast<const std::byte *>(source), bytes);
}

inline void copy(void *dest, Bytes source) {
  if (!source.empty() && dest != source.data())
    copy(dest, source.data(), source.size());
}

// A get that reads a flag is complete before a later get reads the data. On x86 this costs nothing.
inline void order_later_loads() { std::atomic_thread_fence(std::memory_order_acquire); }

// Starts to fetch a cache line for writing.
#if defined(__x86_64__) // The builtin would need a compiler flag to ask for ownership.
inline void claim_line(const void *line) { asm volatile("prefetchw (%0)" : : "r"(line)); }
#else
inline void claim_line(const void *line) { __builtin_prefetch(line, 1); }
#endif

void copy_strided(std::byte *dest, const std::byte *source, const Strides &strides);

} // namespace weft::node
