// Drives the engine while the program computes. It sleeps on the transports' descriptors, and keeps
// away from whatever the program is attending to, since competing makes both several times slower.
// On one host it starts only when there is first work for it.
#pragma once

#include "base/kept_descriptor.hpp"
#include "fabric/network.hpp"
#include "progress/alarm.hpp"

#include <poll.h>

#include <mutex>
#include <thread>

namespace weft::progress {

class Engine;

class Thread {
public:
  Thread(Engine &engine, fabric::Network *network) : engine_(engine), network_(network) {}
  ~Thread() { stop(); }

  // Until this, notes of work are only remembered.
  void allow();
  void stop();

  // After the first, the thread looks at the engine within a tick. After the second it does at
  // once.
  void note_work() {
    if (state_ == State::dormant)
      wake_from(State::dormant);
  }
  void hand_over() { wake_from(State::ticking); }

  // The program is serving the main transport. While that goes on, this thread need not even look.
  void note_attention(Clock::time_point now) {
    if (now >= postpone_at_.load(std::memory_order_relaxed)) [[unlikely]] // Only a hint.
      postpone(now);
  }

  // The program is adding to held batches, without serving the network. Relaxed: only a hint.
  void note_presence(Clock::time_point now) { present_at_.store(now, std::memory_order_relaxed); }

  // For a thread of the program's that sleeps on the doorbell. Returns whether there was traffic.
  bool serve_while_asleep(Doorbell::Ticket ticket, Clock::duration limit);

  // Something to do at each tick that may wait, unlike a timer. It returns whether it wants another
  // tick; if not, it must call note_work() when it does. Call this once.
  void add_chore(std::function<bool()> chore);

private:
  enum class State { active, ticking, dormant };

  void wake_from(State least);
  void wake();
  void run();
  Clock::duration visit(fabric::Transport &transport, Clock::duration &nap);
  Clock::duration visit_requests();
  Program locate_program() const;
  bool has_only_main_transport() const;
  void set_alarm(Clock::time_point now);
  void postpone(Clock::time_point now);
  void sleep(Clock::duration limit);
  void note_traffic();

  Engine &engine_;
  fabric::Network *const network_;
  std::atomic<State> state_ = State::active;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<Clock::time_point> present_at_{};
  std::function<bool()> chore_;
  std::atomic<bool> has_chore_ = false;

  std::once_flag started_;
  KeptDescriptor wake_up_;
  std::thread thread_;
  std::vector<pollfd> watched_;
  Clock::duration nap_for_requests_{};

  // An alarm that the program keeps putting off, so that it rings soon after the program has left.
  std::optional<Alarm> alarm_;
  std::atomic<Clock::duration> patience_{std::chrono::microseconds(100)};
  std::atomic<Clock::time_point> postpone_at_ = Clock::time_point::max();
  bool is_standing_by_ = false;
  bool has_alarm_rung_ = false;

  std::atomic<std::uint64_t> traffic_ = 0;
  std::atomic<unsigned> sleeps_ = 0;
  std::atomic<bool> has_warned_ = false;
};

} // namespace weft::progress
