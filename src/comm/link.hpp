// An ordered, bounded stream of letters each way between this PE and one other.
#pragma once

#include "node/mailbox.hpp"

#include <vector>

namespace weft::comm {

using node::Letter;

// Loose letters belong to no collective, and may lie unread for good. They are those about a
// possible deadlock, and the mailbox's.
enum LooseTag : std::uint64_t {
  inquiry_tag = 1,
  message_tag,
  notice_tag,
  credit_tag,
  loose_tag_count
};

// The kind of a letter of the mailbox's.
constexpr std::uint16_t mail_kind(std::uint16_t epoch, bool is_announcement = false) {
  return 2 * epoch + is_announcement;
}

struct KeptLetter {
  explicit KeptLetter(const Letter &from)
      : tag(from.tag), kind(from.kind), body(from.body.begin(), from.body.end()) {}
  Letter letter() const { return {tag, kind, body}; }

  std::uint64_t tag;
  std::uint16_t kind;
  std::vector<std::byte> body;
};

// One thread at a time may use a link.
class Link {
public:
  virtual ~Link() = default;

  // False while the other PE has too many unread.
  virtual bool try_send(const Letter &letter) = 0;

  // The oldest letter, which stays valid until pop().
  virtual std::optional<Letter> peek() = 0;
  virtual void pop() = 0;

  // Whether the other PE has entered finalize more often than this one, and its last letter has
  // been read. It may take a few calls to find out.
  virtual bool is_abandoned() = 0;

  // Sets the other PE's has_held_up_mail.
  virtual void report_hold_up() = 0;

  std::size_t largest_body() const { return largest_body_; }

  // Above this size, it is quicker for the receiver to read a symmetric buffer for itself.
  std::size_t offer_above() const { return offer_above_; }

protected:
  Link(std::size_t largest_body, std::size_t offer_above)
      : largest_body_(largest_body), offer_above_(offer_above) {}

private:
  std::size_t largest_body_;
  std::size_t offer_above_;
};

} // namespace weft::comm
