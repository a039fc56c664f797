// Moves a heap onto huge pages, which spare random accesses most of their TLB misses.
//
// Asking for them at allocation would commit memory that the program may never touch. Instead the
// watch thread looks at the file, and when it has stopped growing, collapses each huge page's worth
// that is resident in full. That commits nothing, and adds nothing to any call of the program's.
#pragma once

#include "memory/shared_file.hpp"

namespace weft::memory {

// For the rest of the process. The heap's address and offset must be aligned to a huge page, and
// its pages not pinned.
void keep_on_huge_pages(const SharedFile &file, SharedFile::Part heap);

} // namespace weft::memory
