// How large a heap to offer, and how much address space to reserve for it.
#pragma once

#include "base/types.hpp"
#include "memory/system_sizes.hpp"

#include <algorithm>
#include <functional>
#include <optional>

namespace weft::memory {

inline constexpr std::size_t heap_alignment = 1_GiB;
inline constexpr std::size_t largest_heap = 10240_GiB;

// The heap is reserved, divided and registered in these units. They are whole pages on any host,
// and the same on all, so hosts whose pages differ still agree on every offset.
inline constexpr std::size_t heap_unit = 2_MiB;

struct HeapSize {
  std::size_t capacity; // What the program may allocate in total.
  std::size_t reserved; // The range that its blocks are placed in.
};

// How a heap is aligned in its file and in its neighbours' mappings. A huge page can be 512 MiB,
// so a heap that is too small to hold one is spared the padding.
inline std::size_t alignment_in_file(std::size_t reserved,
                                     std::size_t huge_page = huge_page_size()) {
  return reserved >= huge_page ? std::max(huge_page, heap_unit) : heap_unit;
}

// Whether a range of this size can be reserved for every heap that the PE maps.
using FitTest = std::function<bool(std::size_t reserved)>;

// Throws if a size that the user asked for does not fit. The default shrinks to fit.
HeapSize choose_heap_size(std::optional<std::size_t> requested, std::size_t memory_share,
                          const FitTest &fits);

// The real test. It tries the mappings, so it sees ulimit -v, valgrind and sanitizers alike.
// Each heap is mapped with the rest of its file, which holds the globals and the inbox.
FitTest address_space_test(std::size_t heaps_mapped, std::size_t before_heap,
                           std::size_t file_limit);

} // namespace weft::memory
