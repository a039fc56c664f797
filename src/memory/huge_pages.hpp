// Huge pages take fewer faults than small ones, and spare random accesses most of their TLB misses.
// Each of these touches only the huge pages that lie wholly within the block, and leaves the block
// on small pages if the kernel has no huge ones.
#pragma once

#include "base/types.hpp"

namespace weft::memory {

// For a new block of the heap. It commits the block's memory. That is the only time at which shared
// memory can get huge pages cheaply: later the kernel must copy it, and stalls whoever touches it.
void commit_on_huge_pages(MutableBytes block);

// For private memory that is about to be written in full.
void prefer_huge_pages(MutableBytes block);

} // namespace weft::memory
