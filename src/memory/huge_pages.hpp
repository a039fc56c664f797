// Moves a heap onto huge pages, which spare random accesses most of their TLB misses.
//
// Asking for them at allocation would commit memory that the program may never touch. Instead a
// thread watches the file, and when it has stopped growing, collapses each huge page's worth that
// is resident in full. That commits nothing, and adds nothing to any call of the program's.
#pragma once

#include "memory/shared_file.hpp"

#include <thread>

namespace weft::memory {

class HugePageCollapser {
public:
  // The heap's address and offset must be aligned to a huge page, and its pages not pinned.
  HugePageCollapser(const SharedFile &file, SharedFile::Part heap);

private:
  void watch(const std::stop_token &stop) const;
  void collapse_full_ranges() const;

  const SharedFile &file_;
  const SharedFile::Part heap_;
  std::jthread thread_;
};

} // namespace weft::memory
