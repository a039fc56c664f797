// Letters to and from one PE, matched by tag. Threads in collectives on different teams share the
// link, so one that finds another's letter in its way sets it aside.
#pragma once

#include "base/waiting.hpp"
#include "comm/link.hpp"

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace weft::comm {

class Correspondent {
public:
  explicit Correspondent(std::unique_ptr<Link> link) : link_(std::move(link)) {}

  const Link &link() const { return *link_; }

  // Runs `action` on the link, which no other thread uses meanwhile.
  auto with_link(auto action) {
    const std::lock_guard guard(lock_);
    return action(*link_);
  }

  // Passes the oldest letter with this tag to `read`, if there is one.
  bool try_receive(std::uint64_t tag, auto read) {
    const std::lock_guard guard(lock_);
    if (const auto kept = std::ranges::find(set_aside_, tag, &Kept::tag); kept != set_aside_.end())
        [[unlikely]] {
      read(Letter{tag, kept->kind, kept->body});
      set_aside_.erase(kept);
      return true;
    }
    const auto letter = advance_to(tag);
    if (letter) {
      read(*letter);
      link_->pop();
    }
    return letter.has_value();
  }

  // Sets aside the letters ahead of the first with this tag, so that their sender can go on.
  void clear_way(std::uint64_t tag) {
    const std::lock_guard guard(lock_);
    advance_to(tag);
  }

private:
  struct Kept {
    std::uint64_t tag;
    std::uint16_t kind;
    std::vector<std::byte> body;
  };

  std::optional<Letter> advance_to(std::uint64_t tag) {
    for (;; link_->pop()) {
      const auto letter = link_->peek();
      if (!letter || letter->tag == tag) [[likely]]
        return letter;
      set_aside_.push_back({letter->tag, letter->kind, {letter->body.begin(), letter->body.end()}});
    }
  }

  SpinLock lock_;
  std::unique_ptr<Link> link_;
  std::list<Kept> set_aside_;
};

} // namespace weft::comm
