#include "memory/huge_pages.hpp"

#include "base/signals.hpp"
#include "memory/heap_size.hpp"

#include <sys/mman.h>

namespace weft::memory {
namespace {

using namespace std::chrono_literals;

constexpr int madv_collapse = 25; // Linux has had it since 6.1, and glibc since 2.37.
constexpr auto interval = 100ms;

} // namespace

HugePageCollapser::HugePageCollapser(const SharedFile &file, SharedFile::Part heap)
    : file_(file), heap_(heap) {
  if (madvise(heap.pages.data(), 0, madv_collapse) != 0) // The kernel does not know it.
    return;
  const SignalsBlocked for_the_thread;
  thread_ = std::jthread([this](const std::stop_token &stop) { watch(stop); });
  pthread_setname_np(thread_.native_handle(), "weft-pages");
}

void HugePageCollapser::watch(const std::stop_token &stop) const {
  std::size_t previous = 0;
  for (bool is_due = true; !stop.stop_requested(); std::this_thread::sleep_for(interval)) {
    const std::size_t committed = file_.committed();
    if (committed != std::exchange(previous, committed))
      is_due = true;
    else if (std::exchange(is_due, false))
      collapse_full_ranges();
  }
}

// A range that is huge already costs next to nothing. One that fails just stays as it is.
void HugePageCollapser::collapse_full_ranges() const {
  const std::size_t heap_end = heap_.offset + heap_.pages.size();
  std::size_t at = heap_.offset;
  while (const auto run = file_.next_committed(at, heap_end)) {
    for (at = round_up(run->begin, huge_page); at + huge_page <= run->end; at += huge_page)
      madvise(&heap_.pages[at - heap_.offset], huge_page, madv_collapse);
    at = round_up(run->end, huge_page);
  }
}

} // namespace weft::memory
