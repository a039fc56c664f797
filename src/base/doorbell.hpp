// Lets a PE's threads sleep until another thread or a neighbour has something for them. It is an
// event count on a futex, and may lie in shared memory. All zero is a bell that nobody listens to.
//
//   sleeper: listen(); test the condition; wait()       writer: make the condition true; ring()
//
// A ring that nobody listens for is one load, with no fence before it. So a write that is under way
// just as listen() is called may go unannounced, and the first wait() after that should be short.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace weft {

class Doorbell {
public:
  // The count of rings. Its lowest bit says that somebody listens, and a ring clears it.
  using Ticket = std::uint32_t;

  // These two acquire what was written before the ring that they see. A stronger order would not
  // stop a ring from being missed, since ring() has no fence.
  Ticket listen() { return word_.fetch_or(1, std::memory_order_acquire) | 1; }
  // Zero is a ticket that has always rung.
  bool has_rung(Ticket ticket) const {
    return ticket == 0 || word_.load(std::memory_order_acquire) != ticket;
  }
  void wait(Ticket ticket, std::chrono::steady_clock::duration limit);

  void ring() {
    // The write must at least be under way before the load, or a short wait would not find it.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (word_.load(std::memory_order_relaxed) & 1) [[unlikely]]
      wake_listeners();
  }

private:
  void wake_listeners();

  std::atomic<Ticket> word_;
};

} // namespace weft
