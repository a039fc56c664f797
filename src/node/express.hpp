// A short cut between two neighbours, for messages of one word at most. Both directions share one
// cache line, so the miss that sends a message also brings the other PE's: an exchange takes half
// as long as through their inboxes.
//
// The line has no room for a tag. Each end keeps the same table of the tags that have gone through
// the inbox, and an express message gives its tag's place there. It also says how many of its
// sender's messages went through the inbox before it, which keeps the two routes in order.
#pragma once

#include "node/copy.hpp"

#include <array>
#include <atomic>
#include <utility>

namespace weft::node {

struct Message {
  std::uint64_t tag;
  std::uint8_t kind;
  Bytes body;
};

// All zero is an empty line. Each side is written by one PE. Its counts wrap around.
struct alignas(2 * cache_line) ExpressLine {
  static constexpr std::size_t largest_body = 8;

  struct alignas(shortest_cache_line / 2) Side {
    // Aligned, since reductions read them in place.
    std::array<std::array<std::byte, largest_body>, 2> bodies;
    // A byte for the body's size and one for its tag's place. Above them, the turn.
    std::array<std::atomic<std::uint32_t>, 2> labels;
    std::atomic<std::uint8_t> taken; // Of the other side's messages.
    std::atomic<bool> is_watching;   // This side looks at the line in every poll, from now on.
  };

  std::array<Side, 2> sides;
  static_assert(sizeof sides == shortest_cache_line);
};

// One end of a line. One thread at a time may use it, but any may call has_message() as a hint.
// The release and acquire pairs hand each slot to the receiver and back.
class Express {
public:
  // `side` is 0 at one end and 1 at the other.
  Express(ExpressLine &line, int side) : out_(line.sides[side]), in_(line.sides[1 - side]) {}

  // Unless the receiver will poll this line for the message, it goes only if the line is watched.
  [[gnu::always_inline]] bool try_send(const Message &message, bool will_be_polled) {
    ExpressLine::Side &out = out_;
    const unsigned place = place_of(message.tag);
    const unsigned turn = next_sent_;
    const std::uint8_t taken = count_in(next_taken_.load(relaxed));
    if (message.body.size() > ExpressLine::largest_body ||
        sent_tags_[place] != Tag{message.tag, message.kind} || !(will_be_polled || is_watched()) ||
        !has_room()) [[unlikely]] {
      if (std::exchange(taken_reported_, taken) != taken)
        out.taken.store(taken, std::memory_order_release);
      return false;
    }

    // Only a sender tells what it has read, since it takes the line anyway. These stores are back
    // to back, because the other PE's polling could take the line away between them.
    const unsigned slot = count_in(turn) % 2;
    const std::uint32_t label = (turn + express_step) << 16 | place << 8 | message.body.size();
    next_sent_ = turn + express_step;
    taken_reported_ = taken;
    copy(out.bodies[slot].data(), message.body);
    out.taken.store(taken, std::memory_order_release);
    out.labels[slot].store(label, std::memory_order_release);
    return true;
  }

  [[gnu::always_inline]] bool has_message() const {
    const unsigned turn = next_taken_.load(relaxed);
    return in_.labels[count_in(turn) % 2].load(std::memory_order_acquire) >> 16 ==
           static_cast<Turn>(turn + express_step);
  }

  // It stays valid until pop().
  [[gnu::always_inline]] Message message() const {
    const unsigned slot = count_in(next_taken_.load(relaxed)) % 2;
    const std::uint32_t label = in_.labels[slot].load(relaxed);
    const Tag tag = taken_tags_[label >> 8 & 0xff];
    return {tag.tag, tag.kind, {in_.bodies[slot].data(), label & 0xff}};
  }

  // The line is here now. Looking at it before the next send would be a second miss.
  [[gnu::always_inline]] void pop() {
    known_taken_ = in_.taken.load(std::memory_order_acquire);
    next_taken_.store(next_taken_.load(relaxed) + express_step, relaxed);
  }

  // Every message between the two that goes through an inbox must be noted, at both ends.
  void note_sent_by_inbox(const Message &message) {
    sent_tags_[place_of(message.tag)] = {message.tag, message.kind};
    next_sent_ = after_one_by_inbox(next_sent_);
  }
  void note_taken_by_inbox(const Message &message) {
    taken_tags_[place_of(message.tag)] = {message.tag, message.kind};
    next_taken_.store(after_one_by_inbox(next_taken_.load(relaxed)), relaxed);
  }

  void claim() const { claim_line(&out_); } // For a send that is about to come.
  // A sender that sees the promise acquires what this end did to keep it.
  void promise_to_watch() { out_.is_watching.store(true, std::memory_order_release); }

private:
  struct Tag {
    std::uint64_t tag;
    std::uint8_t kind;
    bool operator==(const Tag &) const = default;
  };
  using Tags = std::array<Tag, 32>;
  static constexpr auto relaxed = std::memory_order_relaxed; // For this end's own counts.

  // A turn holds two counts of the messages before it: of express ones in its top four bits, and
  // below them of those through the inbox, which holds fewer than they can count. A label has the
  // turn after its own, so that an empty line matches none.
  using Turn = std::uint16_t;
  static constexpr Turn express_step = 1 << 12;
  static unsigned count_in(unsigned turn) { return turn / express_step; }
  static Turn after_one_by_inbox(Turn turn) {
    return round_down(turn, express_step) + (turn + 1) % express_step;
  }

  static unsigned place_of(std::uint64_t tag) { return tag * 0x9e3779b97f4a7c15 >> 59; }

  bool is_watched() {
    return is_watched_ = is_watched_ || in_.is_watching.load(std::memory_order_acquire);
  }

  [[gnu::always_inline]] bool has_room() {
    const auto is_full = [&] { return (count_in(next_sent_) - known_taken_) % 16 >= 2; };
    if (!is_full()) [[likely]]
      return true;
    known_taken_ = in_.taken.load(std::memory_order_acquire);
    return !is_full();
  }

  ExpressLine::Side &out_;
  const ExpressLine::Side &in_;
  Turn next_sent_ = 0;
  std::atomic<Turn> next_taken_ = 0;
  std::uint8_t taken_reported_ = 0;
  std::uint8_t known_taken_ = 0;
  bool is_watched_ = false;
  Tags sent_tags_{};
  Tags taken_tags_{};
};

} // namespace weft::node
