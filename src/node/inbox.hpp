// The one queue through which all of a PE's neighbours send it messages. It lies in that PE's
// memory, and has the same size however many they are.
//
// A sender reserves a slot, and room in a ring of bytes for a body that does not fit the slot, with
// one compare-and-swap. It fills them, and then stamps the slot. The receiver takes slots in order.
#pragma once

#include "base/doorbell.hpp"
#include "node/express.hpp"
#include "node/peer_set.hpp"

namespace weft::node {

// All zero is an empty inbox, so one that is never used costs no memory.
struct alignas(4_KiB) Inbox {
  static constexpr std::size_t largest_body = 8_KiB;
  static constexpr std::uint32_t slot_count = 512;
  static constexpr std::uint32_t ring_size = 128_KiB;

  // A small body rides in the cache line that announces it.
  struct alignas(cache_line) Slot {
    std::atomic<std::uint16_t> stamp; // The message's number, plus one.
    std::uint16_t sender;             // Its index on the host.
    std::uint16_t size;
    std::uint8_t kind;
    std::uint64_t tag;
    std::array<std::byte, 48> body;
  };

  // The counts wrap around.
  struct alignas(8) Position {
    std::uint32_t slots;
    std::uint32_t bytes;

    Position after(std::size_t size) const {
      const std::size_t in_ring = size <= sizeof(Slot::body) ? 0 : round_up(size, cache_line);
      return {slots + 1, static_cast<std::uint32_t>(bytes + in_ring)};
    }
  };

  Slot &slot_at(Position at) { return slots[at.slots % slot_count]; }
  std::byte *body_at(Position at, std::size_t size) {
    return size <= sizeof(Slot::body) ? slot_at(at).body.data() : &ring[at.bytes % ring_size];
  }

  alignas(2 * cache_line) std::atomic<Position> reserved;
  alignas(2 * cache_line) std::atomic<Position> taken; // Read only when the inbox seems full.
  alignas(2 * cache_line) Doorbell doorbell;           // The PE's own, for any of its waits.
  std::array<ExpressLine, 64> express_lines; // With the PEs just above this one on the host.
  std::array<Slot, slot_count> slots;
  PeerSet connections;
  // A body runs on past the end of the ring, rather than wrap around.
  alignas(4_KiB) std::array<std::byte, ring_size + largest_body> ring;
};
static_assert(std::atomic<Inbox::Position>::is_always_lock_free);

// The release and acquire pairs below hand each slot to the receiver and back.
class InboxWriter {
public:
  InboxWriter(Inbox &inbox, std::size_t sender) : inbox_(inbox), sender_(sender) {}

  bool try_send(const Message &message) {
    const std::size_t size = message.body.size();
    Inbox::Position at = inbox_.reserved.load(std::memory_order_relaxed);
    do {
      if (!has_room_up_to(at.after(size))) {
        known_taken_ = inbox_.taken.load(std::memory_order_acquire);
        at =
            inbox_.reserved.load(std::memory_order_relaxed); // It must not be the older of the two.
        if (!has_room_up_to(at.after(size)))
          return false;
      }
    } while (!inbox_.reserved.compare_exchange_weak(at, at.after(size), std::memory_order_relaxed));

    Inbox::Slot &slot = inbox_.slot_at(at);
    copy(inbox_.body_at(at, size), message.body);
    slot.sender = sender_;
    slot.size = size;
    slot.kind = message.kind;
    slot.tag = message.tag;
    slot.stamp.store(at.slots + 1, std::memory_order_release);
    // If the next message is written before its reader looks, it costs one cache miss and not two.
    claim_line(&inbox_.slot_at(at.after(0)));
    return true;
  }

private:
  bool has_room_up_to(Inbox::Position end) const {
    return end.slots - known_taken_.slots <= Inbox::slot_count &&
           end.bytes - known_taken_.bytes <= Inbox::ring_size;
  }

  Inbox &inbox_;
  const std::uint16_t sender_;
  Inbox::Position known_taken_{};
};

// One thread at a time may use it, but any may call has_message() as a hint.
class InboxReader {
public:
  explicit InboxReader(Inbox &inbox) : inbox_(inbox) {}

  bool has_message() const {
    const Inbox::Position at = next();
    return inbox_.slot_at(at).stamp.load(std::memory_order_acquire) ==
           static_cast<std::uint16_t>(at.slots + 1);
  }

  // Of the oldest message, which stays valid until pop().
  std::size_t sender() const { return inbox_.slot_at(next()).sender; }
  Message message() const {
    const Inbox::Slot &slot = inbox_.slot_at(next());
    return {slot.tag, slot.kind, {inbox_.body_at(next(), slot.size), slot.size}};
  }

  void pop() {
    const Inbox::Position after = next().after(inbox_.slot_at(next()).size);
    next_.store(after, std::memory_order_relaxed);
    inbox_.taken.store(after, std::memory_order_release);
  }

  // The messages that senders have begun to write, and whether so many have been taken.
  // Relaxed: the count includes any send that happens before the call, and stamps order the rest.
  std::uint32_t count_begun() const {
    return inbox_.reserved.load(std::memory_order_relaxed).slots;
  }
  bool has_taken(std::uint32_t count) const {
    return static_cast<std::int32_t>(next().slots - count) >= 0;
  }

private:
  Inbox::Position next() const { return next_.load(std::memory_order_relaxed); }

  Inbox &inbox_;
  std::atomic<Inbox::Position> next_{}; // A copy of `taken`, which senders may be polling.
};

} // namespace weft::node
