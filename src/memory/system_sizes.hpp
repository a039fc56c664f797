// The sizes that differ between machines of one architecture, and so between the hosts of a job.
// Nothing that all PEs must agree on may depend on them.
#pragma once

#include <unistd.h>

#include <cstddef>

namespace weft::memory {

// 4 KiB on x86-64. An AArch64 kernel is built for 4, 16 or 64 KiB.
inline std::size_t page_size() { return getpagesize(); }

// What MADV_COLLAPSE makes: 2, 32 or 512 MiB with those pages.
std::size_t huge_page_size();

// This processor's, but no less than `shortest_cache_line`.
std::size_t cache_line_size();

} // namespace weft::memory
