#include "memory/huge_pages.hpp"

#include "base/watch_thread.hpp"
#include "memory/system_sizes.hpp"

#include <sys/mman.h>

namespace weft::memory {
namespace {

using namespace std::chrono_literals;

constexpr int madv_collapse = 25; // Linux has had it since 6.1, and glibc since 2.37.
constexpr auto interval = 100ms;

constexpr auto longest_turn = 10ms; // The watch thread has other duties.

class Collapser final : public Watch {
public:
  Collapser(const SharedFile &file, SharedFile::Part heap) : file_(file), heap_(heap) {}

  std::optional<Clock::time_point> before_sleep(std::vector<pollfd> &) override {
    return file_.is_open() ? std::optional(next_turn_) : std::nullopt;
  }

  void after_sleep(std::span<const pollfd>) override {
    if (Clock::now() < next_turn_ || !file_.is_open())
      return;
    if (!run_) {
      const std::size_t committed = file_.committed();
      if (committed != std::exchange(committed_, committed))
        has_changed_ = true;
      else if (std::exchange(has_changed_, false))
        run_ = SharedFile::Run{heap_.offset, heap_.offset};
    }
    for (const auto end_of_turn = Clock::now() + longest_turn; run_ && Clock::now() < end_of_turn;)
      collapse_next_range();
    next_turn_ = Clock::now() + (run_ ? 0ms : interval);
  }

private:
  // A range that is huge already costs next to nothing. One that fails just stays as it is.
  void collapse_next_range() {
    const std::size_t huge_page = huge_page_size();
    const std::size_t at = round_up(run_->begin, huge_page);
    if (at + huge_page > run_->end) {
      run_ =
          file_.next_committed(round_up(run_->end, huge_page), heap_.offset + heap_.pages.size());
      return;
    }
    madvise(&heap_.pages[at - heap_.offset], huge_page, madv_collapse);
    run_->begin = at + huge_page;
  }

  const SharedFile &file_;
  const SharedFile::Part heap_;
  Clock::time_point next_turn_;
  std::size_t committed_ = 0;
  bool has_changed_ = true;
  std::optional<SharedFile::Run> run_; // What is left of the committed pages in hand.
};

} // namespace

void keep_on_huge_pages(const SharedFile &file, SharedFile::Part heap) {
  if (madvise(heap.pages.data(), 0, madv_collapse) == 0) // The kernel knows it.
    add_watch(*new Collapser(file, heap));
}

} // namespace weft::memory
