// What a doorbell promises, although a ring that races with listen() may be missed.
#pragma once

#include "../product.hpp"

namespace weak_memory {

inline constexpr std::chrono::hours for_ever{1};

// A ring that follows listen() wakes the sleeper. A thread that learns of the ring, from has_rung()
// or from a newer ticket, sees what was written before it.
struct RingAfterListening : Scenario {
  void run(int thread) override {
    if (thread == 0) {
      news = 1;
      bell.ring();
      return;
    }
    if (thread == 1)
      while (!bell.has_rung(ticket))
        bell.wait(ticket, for_ever);
    else if (bell.listen() == ticket)
      return;
    expect(news == 1, "what was written before a ring is seen after it");
  }

  Doorbell bell{};
  const Doorbell::Ticket ticket = bell.listen();
  int news = 0;
};

// A ring can only be missed if its write had already been issued. So a sleeper whose first wait is
// short, as in Waiter::sleep(), may then sleep for as long as it likes.
struct RingWhileListening : Scenario {
  void run(int thread) override {
    if (thread < 2) {
      is_done[thread].store(true, Order::relaxed);
      bell.ring();
      return;
    }
    Doorbell::Ticket ticket = 0;
    while (!is_done[0].load(Order::relaxed) || !is_done[1].load(Order::relaxed))
      if (bell.has_rung(ticket)) {
        ticket = bell.listen();
        wait_for_issued_stores();
      } else {
        bell.wait(ticket, for_ever);
      }
  }

  // The short wait. It outlasts any store's way from one processor to another.
  static void wait_for_issued_stores() { system_call(nullptr, true); }

  Doorbell bell{};
  std::array<Atomic<bool>, 2> is_done;
};

} // namespace weak_memory
