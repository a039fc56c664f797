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
  Correspondent(WorldPe pe, std::unique_ptr<Link> link)
      : pe_(pe), link_(std::move(link)), neighbour_(dynamic_cast<NeighbourLink *>(link_.get())) {}

  WorldPe pe() const { return pe_; }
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

  // Passes the oldest letter with a loose tag to `read`, if there is one. Others in its way are set
  // aside, but only so many, since their sender must still be held back.
  enum class Then { drop, keep };
  bool try_read_loose(LooseTag tag, auto read, Then then = Then::drop) {
    return with_link([&](auto &link) {
      std::list<KeptLetter> &kept = list_for(tag);
      if (!kept.empty()) [[unlikely]] {
        read(kept.front().letter());
        if (then == Then::drop)
          kept.pop_front();
        return true;
      }
      for (; const auto letter = link.peek(); set_aside_next()) {
        if (letter->tag == tag) [[likely]] {
          read(*letter);
          if (then == Then::drop)
            link.pop();
          return true;
        }
        // The search for a deadlock must get past mail, but not hasten a collective's root.
        if (tag == inquiry_tag ? set_aside_.size() >= room / 8 : is_full())
          break;
      }
      return false;
    });
  }

  // The same for mail, of which what was sent before the last finalize is dropped.
  bool try_read_mail(LooseTag tag, std::uint16_t epoch, auto read, Then then = Then::drop) {
    for (bool is_stale = false; try_read_loose(
             tag,
             [&](const Letter &letter) {
               if (!(is_stale = letter.kind / 2 != epoch))
                 read(letter);
             },
             then);) {
      if (!is_stale) [[likely]]
        return true;
      if (then == Then::keep)
        try_read_loose(tag, [](const Letter &) {});
    }
    return false;
  }

  // Sets aside what has come, as far as there is room.
  void take_in() {
    const std::lock_guard guard(lock_);
    while (!is_full() && link_->peek())
      set_aside_next();
  }

  void make_room() {
    const std::lock_guard guard(lock_);
    most_kept_ = kept_count() + room;
  }

private:
  static constexpr std::size_t room = 8192;

  std::list<KeptLetter> &list_for(std::uint64_t tag) {
    return tag < loose_.size() ? loose_[tag] : set_aside_;
  }

  std::size_t kept_count() const {
    std::size_t count = set_aside_.size();
    for (const auto &letters : loose_)
      count += letters.size();
    return count;
  }
  bool is_full() const { return kept_count() >= most_kept_; }

  [[gnu::noinline]] bool try_receive_out_of_turn(std::uint64_t tag, auto read) {
    if (const auto kept = std::ranges::find(set_aside_, tag, &KeptLetter::tag);
        kept != set_aside_.end()) {
      read(kept->letter());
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
    const Letter letter = *link_->peek();
    if (letter.tag == credit_tag) // Each includes those before it.
      loose_[credit_tag].clear();
    list_for(letter.tag).emplace_back(letter);
    link_->pop();
  }

  const WorldPe pe_;
  SpinLock lock_;
  std::unique_ptr<Link> link_;
  NeighbourLink *neighbour_;
  std::list<KeptLetter> set_aside_;
  std::array<std::list<KeptLetter>, loose_tag_count> loose_; // Apart, so as to slow no collective.
  std::size_t most_kept_ = room;
};

} // namespace weft::comm
