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

namespace weft::node {

struct Message {
  std::uint64_t tag;
  std::uint8_t kind;
  Bytes body;
};

// All zero is an empty line. Each side is written by one PE. Its counts wrap around.
struct alignas(2 * cache_line) ExpressLine {
  static constexpr std::size_t largest_body = 8;

  struct Slot {
    std::atomic<std::uint8_t> stamp; // The message's number among express ones, plus one.
    std::uint8_t tag_place;
    std::uint8_t size;
    std::atomic<std::uint16_t> after;
  };
  struct alignas(shortest_cache_line / 2) Side {
    // Aligned, since reductions read them in place.
    std::array<std::array<std::byte, largest_body>, 2> bodies;
    std::array<Slot, 2> slots;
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
    const std::uint8_t place = place_of(message.tag);
    const bool fits = message.body.size() <= ExpressLine::largest_body &&
                      sent_tags_[place] == Tag{message.tag, message.kind} &&
                      (will_be_polled || is_watched()) && has_room();
    // Only a sender tells what it has read, since it takes the line anyway.
    if (const std::uint8_t taken = taken_.load(relaxed); taken_reported_ != taken)
      out_.taken.store(taken_reported_ = taken, std::memory_order_release);
    if (!fits)
      return false;
    ExpressLine::Slot &slot = out_.slots[sent_ % 2];
    copy(out_.bodies[sent_ % 2].data(), message.body);
    slot.size = message.body.size();
    slot.tag_place = place;
    slot.after.store(sent_by_inbox_, relaxed);
    slot.stamp.store(++sent_, std::memory_order_release);
    return true;
  }

  bool has_message() const {
    const std::uint8_t taken = taken_.load(relaxed);
    const ExpressLine::Slot &slot = in_.slots[taken % 2];
    return slot.stamp.load(std::memory_order_acquire) == static_cast<std::uint8_t>(taken + 1) &&
           slot.after.load(relaxed) == taken_by_inbox_.load(relaxed);
  }

  // It stays valid until pop().
  Message message() const {
    const int index = taken_.load(relaxed) % 2;
    const Tag tag = taken_tags_[in_.slots[index].tag_place];
    return {tag.tag, tag.kind, {in_.bodies[index].data(), in_.slots[index].size}};
  }

  // The line is here now. Looking at it before the next send would be a second miss.
  void pop() {
    taken_.store(taken_.load(relaxed) + 1, relaxed);
    known_taken_ = in_.taken.load(std::memory_order_acquire);
  }

  // Every message between the two that goes through an inbox must be noted, at both ends.
  void note_sent_by_inbox(const Message &message) {
    sent_tags_[place_of(message.tag)] = {message.tag, message.kind};
    ++sent_by_inbox_;
  }
  void note_taken_by_inbox(const Message &message) {
    taken_tags_[place_of(message.tag)] = {message.tag, message.kind};
    taken_by_inbox_.store(taken_by_inbox_.load(relaxed) + 1, relaxed);
  }

  void promise_to_watch() { out_.is_watching = true; }

private:
  struct Tag {
    std::uint64_t tag;
    std::uint8_t kind;
    bool operator==(const Tag &) const = default;
  };
  using Tags = std::array<Tag, 32>;
  static constexpr auto relaxed = std::memory_order_relaxed; // For this end's own counts.

  static std::uint8_t place_of(std::uint64_t tag) { return tag * 0x9e3779b97f4a7c15 >> 59; }

  bool is_watched() { return is_watched_ = is_watched_ || in_.is_watching; }

  bool has_room() {
    const auto unread = [&] { return static_cast<std::uint8_t>(sent_ - known_taken_); };
    if (unread() == 2)
      known_taken_ = in_.taken.load(std::memory_order_acquire);
    return unread() < 2;
  }

  ExpressLine::Side &out_;
  const ExpressLine::Side &in_;
  std::uint8_t sent_ = 0;
  std::uint8_t taken_reported_ = 0;
  std::uint8_t known_taken_ = 0;
  bool is_watched_ = false;
  std::uint16_t sent_by_inbox_ = 0;
  std::atomic<std::uint8_t> taken_ = 0;
  std::atomic<std::uint16_t> taken_by_inbox_ = 0;
  Tags sent_tags_{};
  Tags taken_tags_{};
};

} // namespace weft::node
