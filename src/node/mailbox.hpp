// A queue of short messages from one PE to a neighbour, in the receiver's memory.
#pragma once

#include "node/copy.hpp"

#include <array>
#include <atomic>

namespace weft::node {

struct Letter {
  static constexpr std::size_t largest_body = 8_KiB;

  std::uint64_t tag;
  std::uint16_t kind;
  Bytes body;
};

// See Express. Each side is written by one PE. Its counts wrap around.
struct alignas(2 * cache_line) ExpressLine {
  struct Slot {
    std::atomic<std::uint8_t> stamp; // The letter's number among express ones, plus one.
    std::uint8_t after;              // So many letters went through the mailbox before it.
    std::uint8_t tag_place;
    std::uint8_t size;
  };
  struct alignas(shortest_cache_line / 2) Side {
    std::array<std::array<std::byte, 8>, 2> bodies; // Aligned, since reductions read them in place.
    std::array<Slot, 2> slots;
    std::atomic<std::uint8_t> taken; // Of the other side's letters.
  };

  std::array<Side, 2> sides;
  static_assert(sizeof sides == shortest_cache_line);
};

// All zero is an empty mailbox, so one that is never used costs no memory. The alignment is the
// smallest page, of which small letters touch as few as they can.
struct alignas(4_KiB) Mailbox {
  static constexpr std::uint32_t slot_count = 32;
  static constexpr std::uint32_t buffer_count = 8;

  // A small body rides in the cache line that announces it.
  struct alignas(cache_line) Slot {
    std::atomic<std::uint32_t> stamp; // The letter's number, plus one.
    std::uint16_t kind;
    std::uint16_t size;
    std::uint64_t tag;
    std::array<std::byte, 48> body;
  };

  std::byte *body_of(std::uint32_t letter, std::size_t size) {
    return size <= sizeof(Slot::body) ? slots[letter % slot_count].body.data()
                                      : buffers[letter % buffer_count].data();
  }

  std::array<Slot, slot_count> slots;
  alignas(2 * cache_line) std::atomic<std::uint32_t> taken; // Read only when the box seems full.
  ExpressLine express; // One of a pair of mailboxes holds it for both.
  alignas(4_KiB) std::array<std::array<std::byte, Letter::largest_body>, buffer_count> buffers;
};

// The acquire and release pairs below hand each slot to the receiver and back.
class MailboxWriter {
public:
  explicit MailboxWriter(Mailbox &box) : box_(box) {}

  bool try_send(const Letter &letter) {
    const std::size_t size = letter.body.size();
    const std::uint32_t room =
        size <= sizeof(Mailbox::Slot::body) ? Mailbox::slot_count : Mailbox::buffer_count;
    if (sent_ - known_taken_ >= room) {
      known_taken_ = box_.taken.load(std::memory_order_acquire);
      if (sent_ - known_taken_ >= room)
        return false;
    }
    Mailbox::Slot &slot = box_.slots[sent_ % Mailbox::slot_count];
    copy(box_.body_of(sent_, size), letter.body);
    slot.kind = letter.kind;
    slot.size = size;
    slot.tag = letter.tag;
    slot.stamp.store(++sent_, std::memory_order_release);
    // If the next letter is written before its reader looks, it costs one cache miss and not two.
    claim_line(&box_.slots[sent_ % Mailbox::slot_count]);
    return true;
  }

  std::uint32_t sent() const { return sent_; }

private:
  Mailbox &box_;
  std::uint32_t sent_ = 0;
  std::uint32_t known_taken_ = 0;
};

class MailboxReader {
public:
  explicit MailboxReader(Mailbox &box) : box_(box) {}

  std::uint32_t taken() const { return taken_; }
  bool has_letter() const {
    return box_.slots[taken_ % Mailbox::slot_count].stamp.load(std::memory_order_acquire) ==
           taken_ + 1;
  }

  // The oldest letter, which stays valid until pop().
  Letter letter() const {
    const Mailbox::Slot &slot = box_.slots[taken_ % Mailbox::slot_count];
    return {slot.tag, slot.kind, {box_.body_of(taken_, slot.size), slot.size}};
  }

  void pop() { box_.taken.store(++taken_, std::memory_order_release); }

private:
  Mailbox &box_;
  std::uint32_t taken_ = 0;
};

} // namespace weft::node
