#include "memory/huge_pages.hpp"

#include "base/signals.hpp"
#include "base/waiting.hpp"
#include "memory/system_sizes.hpp"

#include <sys/mman.h>

namespace weft::memory {
namespace {

using namespace std::chrono_literals;

constexpr int madv_collapse = 25; // Linux has had it since 6.1, and glibc since 2.37.
constexpr auto interval = 100ms;

// A range that is huge already costs next to nothing. One that fails just stays as it is.
void collapse_full_ranges(const SharedFile &file, SharedFile::Part heap) {
  const std::size_t huge_page = huge_page_size();
  std::size_t at = heap.offset;
  while (const auto run = file.next_committed(at, heap.offset + heap.pages.size())) {
    for (at = round_up(run->begin, huge_page); at + huge_page <= run->end; at += huge_page)
      madvise(&heap.pages[at - heap.offset], huge_page, madv_collapse);
    at = round_up(run->end, huge_page);
  }
}

void watch(const SharedFile &file, SharedFile::Part heap) {
  std::size_t previous = 0;
  for (bool is_due = true; file.is_open(); sleep_for(interval)) {
    const std::size_t committed = file.committed();
    if (committed != std::exchange(previous, committed))
      is_due = true;
    else if (std::exchange(is_due, false))
      collapse_full_ranges(file, heap);
  }
}

} // namespace

void keep_on_huge_pages(const SharedFile &file, SharedFile::Part heap) {
  if (madvise(heap.pages.data(), 0, madv_collapse) == 0) // The kernel knows it.
    start_thread("weft-pages", [&file, heap] { watch(file, heap); }).detach();
}

} // namespace weft::memory
