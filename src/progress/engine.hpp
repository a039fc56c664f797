// The progress engine. It polls the network, serves the sources that the layers above have added,
// meets deadlines, and resumes the fibers of unfinished requests. A thread that waits in the
// library drives it, and otherwise the progress thread does.
#pragma once

#include "base/fibers.hpp"
#include "base/settings.hpp"
#include "base/stall.hpp"
#include "progress/thread.hpp"

namespace weft::progress {

// What the program is doing while a source is served.
enum class Occasion { program_waits, program_is_busy };

// A part of a layer above that needs to be polled. Any thread may call it, and it must not wait.
class Source {
public:
  // Returns whether there was work.
  virtual bool serve(Occasion) { return false; }
  // Whether the progress thread must serve it while no other thread does. Engine::note_work() must
  // follow when this becomes true.
  virtual bool needs_serving() const { return false; }
  // The calling thread is about to wait for the network, and so has nothing more to send.
  virtual void before_waiting() {}

protected:
  ~Source() = default;
};

// Any thread may call anything here but add().
class Engine final : public Progress {
public:
  // `network` is null if all PEs are neighbours.
  Engine(Doorbell &doorbell, bool has_neighbours, fabric::Network *network);

  // Before anything drives the engine. Sources are served in the order of these calls.
  void add(Source &source) { sources_.push_back(&source); }

  bool poll(Clock::time_point now) override;
  bool serve_other_pes() override;
  void before_waiting() override;
  bool sleep(Doorbell::Ticket ticket, Clock::duration limit) override;
  void note_work() override { thread.note_work(); }
  void note_attention(Clock::time_point now) override { thread.note_attention(now); }

  // For a thread that is busy in the library: takes in what has come, and resumes requests.
  void attend();
  // For a thread that may soon add to held batches again: shows that it is near, and runs the
  // timers that are due.
  void meet_deadlines();

  // Runs blocking code on a fiber, after the earlier tasks of its queue.
  void start_task(std::uint64_t queue, std::function<void()> task);

  // For a thread that has started one on `fibers` itself, and will not wait for it.
  void leave_tasks_running();

  // As wait_for_others(), for what this engine brings about.
  void wait(auto &&condition, auto &&explain) {
    wait_for_others(
        [&] { return condition() || (!Fiber::current() && serve_other_pes() && condition()); },
        explain, this);
  }

  // For the progress thread. A neighbour's message does not wake it, so while the first is true it
  // calls the third from time to time, unless the program has served since it last asked the
  // second.
  bool needs_serving() const;
  bool was_attended() { return is_attended_.exchange(false); }
  bool serve(Occasion occasion);

  // See Hold.
  Clock::duration hold_per_batch = Settings().hold_per_batch;

  Fibers fibers;
  Thread thread;

private:
  fabric::Network *const network_;
  std::vector<Source *> sources_;
  std::atomic<bool> is_attended_ = false;
};

} // namespace weft::progress
