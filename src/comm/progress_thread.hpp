// Drives the engine while the program computes. It sleeps on the transports' descriptors, and keeps
// away from whatever the program is attending to, since competing makes both several times slower.
// On one host it starts only when there is first work for it.
#pragma once

#include "base/kept_descriptor.hpp"
#include "fabric/network.hpp"

#include <poll.h>

#include <condition_variable>
#include <thread>

namespace weft::comm {

class Engine;

class ProgressThread {
public:
  ProgressThread(Engine &engine, fabric::Network *network) : engine_(engine), network_(network) {}
  ~ProgressThread() { stop(); }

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

  // For a thread of the program's that has waited long. Returns true, and early, on any traffic.
  bool serve_while_asleep(Clock::duration limit);

  // Something else to do at each tick. It returns whether it wants another; if not, it must call
  // note_work() when it does. Call this once.
  void add_chore(std::function<bool()> chore);

private:
  enum class State { active, ticking, dormant };

  void wake_from(State least);
  void wake();
  void run();
  Clock::duration visit(fabric::Transport &transport, Clock::duration &nap);
  Clock::duration visit_requests();
  void sleep(Clock::duration limit);

  Engine &engine_;
  fabric::Network *const network_;
  std::atomic<State> state_ = State::active;
  std::atomic<bool> is_stopping_ = false;
  std::function<bool()> chore_;
  std::atomic<bool> has_chore_ = false;

  std::once_flag started_;
  KeptDescriptor wake_up_;
  std::thread thread_;
  std::vector<pollfd> watched_;
  Clock::duration nap_for_requests_{};

  std::mutex sleeping_;
  std::condition_variable traffic_;
  unsigned sleeps_ = 0;
  bool has_warned_ = false;
};

} // namespace weft::comm
