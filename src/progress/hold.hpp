// The one policy for batches that are held in the hope of more, whether of records or of calls.
//
// A holder sends a batch itself when it is full, or when its thread starts to wait. Otherwise the
// batch leaves once the program has left the library, or once it has waited about as long as a
// batch takes to fill. That time grows with the number of batches that are filling.
#pragma once

#include "base/intrusive_list.hpp"
#include "progress/engine.hpp"

namespace weft::progress {

// Whatever has a batch to hold derives from this.
struct Held {
  std::optional<Clock::time_point> held_since;
  ListLinks<Held> among_held;
};

// The holder's lock guards it, but count() needs none.
class Hold final : Timer {
public:
  // `send_old` takes the holder's lock, and passes its argument to release(). It is called only if
  // a batch seems due, because taking a biased lock from its owner costs microseconds.
  Hold(Engine &engine, std::function<void(Clock::time_point)> send_old)
      : engine_(engine), send_old_(std::move(send_old)) {}

  std::size_t count() const { return count_; }
  Held *oldest() const { return list_.front(); }

  // One that is held already starts afresh.
  void add(Held &held) {
    if (std::exchange(held.held_since, Clock::now()))
      list_.erase(held);
    else
      ++count_;
    list_.push_back(held);
    note_oldest();
    set_timer();
  }

  void remove(Held &held) {
    if (!std::exchange(held.held_since, std::nullopt))
      return;
    list_.erase(held);
    --count_;
    note_oldest();
  }

  // Gives `send` those that were held by that time, oldest first. It must remove or add each.
  template <class Batch>
  void release(Clock::time_point held_by, auto send) {
    for (std::size_t left = count(); left > 0 && oldest() && *oldest()->held_since <= held_by;
         --left)
      send(static_cast<Batch &>(*oldest()));
  }

private:
  Clock::duration longest() const {
    return engine_.hold_per_batch * static_cast<Clock::rep>(count() + 4);
  }

  // Relaxed: a stale time is an older one, which only makes the timer look too soon.
  void note_oldest() {
    if (oldest())
      oldest_since_.store(*oldest()->held_since, std::memory_order_relaxed);
  }
  void set_timer() { engine_.deadlines.set(*this, oldest_since_.load() + longest()); }

  void on_deadline(Clock::time_point now, Program program) override {
    const auto held_by = program == Program::is_away ? Clock::time_point::max() : now - longest();
    if (count() > 0 && oldest_since_.load() <= held_by)
      send_old_(held_by);
    if (count() > 0)
      set_timer();
  }

  Engine &engine_;
  const std::function<void(Clock::time_point)> send_old_;
  IntrusiveList<Held, &Held::among_held> list_; // Oldest first.
  std::atomic<std::size_t> count_ = 0;
  std::atomic<Clock::time_point> oldest_since_{};
};

} // namespace weft::progress
