#include "memory/huge_pages.hpp"

#include "memory/system_sizes.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

namespace weft::memory {
namespace {

constexpr int madv_populate_read = 22; // Since Linux 5.14.
constexpr int madv_collapse = 25;      // Since Linux 6.1, and glibc 2.37.

MutableBytes huge_pages_within(MutableBytes block) {
  const auto start = reinterpret_cast<std::uintptr_t>(block.data());
  const std::size_t skipped = std::min(round_up(start, huge_page_size()) - start, block.size());
  return block.subspan(skipped, round_down(block.size() - skipped, huge_page_size()));
}

} // namespace

// The kernel collapses only a range that has at least one page.
void commit_on_huge_pages(MutableBytes block) {
  const MutableBytes pages = huge_pages_within(block);
  for (std::size_t at = 0; at < pages.size(); at += huge_page_size()) {
    madvise(&pages[at], page_size(), madv_populate_read);
    if (madvise(&pages[at], huge_page_size(), madv_collapse) != 0 && errno != EAGAIN)
      return;
  }
}

void prefer_huge_pages(MutableBytes block) {
  if (const MutableBytes pages = huge_pages_within(block); !pages.empty())
    madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

} // namespace weft::memory
