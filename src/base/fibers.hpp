// User-level threads for work that the program has started and will wait for later, such as a
// non-blocking collective. A fiber runs ordinary blocking code on a stack of its own. Where that
// code waits, the fiber gives up the processor, and any thread may later resume it.
//
// So code on a fiber must hold no lock, and no address of a thread-local variable, across a wait.
#pragma once

#include "base/fiber_stacks.hpp"
#include "base/waiting.hpp"

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace weft {

class Fibers;

class Fiber {
public:
  explicit Fiber(Fibers &scheduler);
  ~Fiber();

  // Null on a thread's own stack.
  static Fiber *current() {
    return is_any_made_.load(std::memory_order_relaxed) ? look_up() : nullptr;
  }

  // These two are for the fiber itself. After a yield, the next Fibers::run() resumes it. After a
  // park nothing does until wake(), which may also come early or without cause.
  void yield() { suspend(State::ready); }
  void park() { suspend(State::parked); }
  void wake();

  const void *call_site = nullptr; // Where the program started the work, for reports.

private:
  friend Fibers;
  enum class State { idle, ready, running, parked };
  struct Execution;
  struct Body;

  // It spares most programs a thread-local lookup in each wait. Relaxed: a fiber comes after it.
  static inline std::atomic<bool> is_any_made_ = false;

  static Fiber *look_up();
  [[noreturn]] static void run_tasks();
  State resume();
  void suspend(State next);

  Fibers &scheduler_;
  std::unique_ptr<Body> body_; // Null while it is retired.
  State next_ = State::idle;

  // The scheduler's lock guards these.
  State state_ = State::idle;
  bool is_woken_ = false;
  std::uint64_t queue_ = 0;
  std::list<std::function<void()>> tasks_;
};

// Any thread may call anything here.
class Fibers {
public:
  // The tasks of one queue run in order, on one fiber. It takes a run() to begin them.
  void start(std::uint64_t queue, std::function<void()> task);

  // Resumes the fibers that are ready, longest waiting first. Returns whether any had more reason
  // than a yield.
  bool run(std::size_t at_most = SIZE_MAX) {
    return ready_count_.load(std::memory_order_relaxed) > 0 && run_ready(at_most);
  }

  bool has_tasks() const { return busy_count_ > 0; }
  // Whether none is running or has been woken, so that all of them wait for something.
  bool all_wait();
  std::uint64_t tasks_finished() const { return finished_; }

private:
  friend Fiber;

  bool run_ready(std::size_t at_most);
  std::function<void()> next_task(Fiber &fiber);

  // These need the lock. The last may release it for a while.
  void make_ready(Fiber &fiber);
  Fiber &take_idle();
  void make_idle(Fiber &fiber, std::unique_lock<AdaptiveMutex> &guard);

  AdaptiveMutex lock_;
  std::vector<std::unique_ptr<Fiber>> all_; // Kept for reuse, which makes a late wake() harmless.
  std::vector<Fiber *> idle_;
  std::vector<Fiber *> retired_; // Idle too, but their stacks have been given back.
  FiberStacks stacks_;
  std::unordered_map<std::uint64_t, Fiber *> by_queue_;
  std::deque<Fiber *> ready_;
  int running_ = 0;
  std::atomic<std::size_t> ready_count_ = 0;
  std::atomic<int> busy_count_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
};

} // namespace weft
