// A short cut beside a pair of mailboxes, for letters of one word at most. Both directions share
// one cache line, so the miss that sends a letter also brings the other PE's: an exchange takes
// half as long as through a line for each.
//
// There is no room for a tag. Each end remembers the tags that have gone through the mailbox, in
// the same table, and an express letter gives its tag's place there.
#pragma once

#include "node/mailbox.hpp"

namespace weft::node {

class Express {
public:
  // `side` is 0 at one end and 1 at the other.
  Express(ExpressLine &line, int side) : out_(line.sides[side]), in_(line.sides[1 - side]) {}

  // Sends the letter if it can. If not, it must be the next to go through the mailbox, which has
  // had `by_mailbox` so far.
  [[gnu::always_inline]] bool try_send(const Letter &letter, std::uint32_t by_mailbox) {
    const std::uint8_t place = place_of(letter.tag);
    ExpressLine::Slot &slot = out_.slots[sent_ % 2];
    const bool fits = letter.body.size() <= out_.bodies[0].size() && letter.kind == 0 &&
                      sent_tags_[place] == letter.tag && has_room();
    // Only a sender tells what it has read, since it takes the line anyway.
    if (taken_reported_ != taken_)
      out_.taken.store(taken_reported_ = taken_, std::memory_order_release);
    if (!fits)
      return false;
    copy(out_.bodies[sent_ % 2].data(), letter.body);
    slot.size = letter.body.size();
    slot.tag_place = place;
    slot.after = by_mailbox;
    slot.stamp.store(++sent_, std::memory_order_release);
    return true;
  }

  // Whether it is an express letter's turn, after `by_mailbox` have been read from the mailbox.
  bool has_letter(std::uint32_t by_mailbox) const {
    const ExpressLine::Slot &slot = in_.slots[taken_ % 2];
    return slot.stamp.load(std::memory_order_acquire) == static_cast<std::uint8_t>(taken_ + 1) &&
           slot.after == static_cast<std::uint8_t>(by_mailbox);
  }

  Letter letter() const {
    const ExpressLine::Slot &slot = in_.slots[taken_ % 2];
    return {taken_tags_[slot.tag_place], 0, {in_.bodies[taken_ % 2].data(), slot.size}};
  }

  // The line is here now. Looking at it before the next send would be a second miss.
  void pop() {
    ++taken_;
    known_taken_ = in_.taken.load(std::memory_order_acquire);
  }

  void note_sent_by_mailbox(std::uint64_t tag) { sent_tags_[place_of(tag)] = tag; }
  void note_taken_by_mailbox(std::uint64_t tag) { taken_tags_[place_of(tag)] = tag; }

private:
  using Tags = std::array<std::uint64_t, 32>;
  static std::uint8_t place_of(std::uint64_t tag) { return tag * 0x9e3779b97f4a7c15 >> 59; }

  bool has_room() {
    const auto unread = [&] { return static_cast<std::uint8_t>(sent_ - known_taken_); };
    if (unread() == 2)
      known_taken_ = in_.taken.load(std::memory_order_acquire);
    return unread() < 2;
  }

  ExpressLine::Side &out_;
  const ExpressLine::Side &in_;
  std::uint8_t sent_ = 0;
  std::uint8_t taken_ = 0;
  std::uint8_t taken_reported_ = 0;
  std::uint8_t known_taken_ = 0;
  Tags sent_tags_{};
  Tags taken_tags_{};
};

// Letters each way between two neighbours, in order.
class Duplex {
public:
  Duplex(Mailbox &out, Mailbox &in, int side)
      : express_(side == 0 ? in.express : out.express, side), out_(out), in_(in) {}

  [[gnu::always_inline]] bool try_send(const Letter &letter) {
    if (express_.try_send(letter, out_.sent()))
      return true;
    if (!out_.try_send(letter))
      return false;
    express_.note_sent_by_mailbox(letter.tag);
    return true;
  }

  // The oldest letter, which stays valid until pop().
  [[gnu::always_inline]] std::optional<Letter> peek() {
    // In this order: once a letter shows in the mailbox, so does any express one sent before it.
    const bool has_mail = in_.has_letter();
    is_express_ = express_.has_letter(in_.taken());
    if (is_express_)
      return express_.letter();
    if (has_mail)
      return in_.letter();
    return std::nullopt;
  }

  void pop() {
    if (is_express_)
      return express_.pop();
    express_.note_taken_by_mailbox(in_.letter().tag);
    in_.pop();
  }

private:
  Express express_;
  MailboxWriter out_;
  MailboxReader in_;
  bool is_express_ = false;
};

} // namespace weft::node
