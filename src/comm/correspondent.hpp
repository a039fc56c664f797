// Letters to and from one PE, matched by tag. Threads in collectives on different teams share the
// link, so one that finds another's letter in its way sets it aside.
#pragma once

#include "base/waiting.hpp"
#include "comm/neighbour_link.hpp"

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace weft::comm {

class Correspondent {
public:
  explicit Correspondent(std::unique_ptr<Link> link)
      : link_(std::move(link)), neighbour_(dynamic_cast<NeighbourLink *>(link_.get())) {}

  const Link &link() const { return *link_; }

  // Runs `action` on the link, which no other thread uses meanwhile. A neighbour's is passed as
  // its own type, so that its calls are inline.
  [[gnu::always_inline]] auto with_link(auto action) {
    const std::lock_guard guard(lock_);
    return neighbour_ ? action(*neighbour_) : action(*link_);
  }

  // Passes the oldest letter with this tag to `read`, if there is one.
  [[gnu::always_inline]] bool try_receive(std::uint64_t tag, auto read) {
    return with_link([&](auto &link) {
      auto letter = link.peek(); // If it were const, gcc would keep it in memory.
      if (!set_aside_.empty() || (letter && letter->tag != tag)) [[unlikely]]
        return try_receive_out_of_turn(tag, read);
      if (letter) {
        read(*letter);
        link.pop();
      }
      return letter.has_value();
    });
  }

  // Sets aside the letters ahead of the first with this tag, so that their sender can go on.
  void clear_way(std::uint64_t tag) {
    const std::lock_guard guard(lock_);
    advance_to(tag);
  }

  // The next letter with inquiry_tag. Others in its way are set aside, but only so many, since
  // their sender must still be held back.
  std::optional<std::vector<std::byte>> take_inquiry() {
    const std::lock_guard guard(lock_);
    while (inquiries_.empty() && set_aside_.size() < 1024 && link_->peek())
      set_aside_next();
    if (inquiries_.empty())
      return std::nullopt;
    std::vector<std::byte> body = std::move(inquiries_.front().body);
    inquiries_.pop_front();
    return body;
  }

private:
  struct Kept {
    std::uint64_t tag;
    std::uint16_t kind;
    std::vector<std::byte> body;
  };

  [[gnu::noinline]] bool try_receive_out_of_turn(std::uint64_t tag, auto read) {
    if (const auto kept = std::ranges::find(set_aside_, tag, &Kept::tag);
        kept != set_aside_.end()) {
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

  std::optional<Letter> advance_to(std::uint64_t tag) {
    for (;; set_aside_next())
      if (const auto letter = link_->peek(); !letter || letter->tag == tag) [[likely]]
        return letter;
  }

  void set_aside_next() {
    const auto [tag, kind, body] = *link_->peek();
    (tag == inquiry_tag ? inquiries_ : set_aside_)
        .push_back({tag, kind, {body.begin(), body.end()}});
    link_->pop();
  }

  SpinLock lock_;
  std::unique_ptr<Link> link_;
  NeighbourLink *neighbour_;
  std::list<Kept> set_aside_;
  std::list<Kept> inquiries_; // Apart, since one may lie unread for good, and must slow nothing.
};

} // namespace weft::comm
