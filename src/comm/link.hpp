// An ordered, bounded stream of letters each way between this PE and one other.
#pragma once

#include "node/mailbox.hpp"

namespace weft::comm {

using node::Letter;

// Marks the letters that PEs exchange about a possible deadlock, apart from any collective.
inline constexpr std::uint64_t inquiry_tag = 2;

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
