// The one queue of deadlines, for all that the messaging core puts off: held batches, resends, and
// acknowledgements that hope for a ride. A thread that polls runs what is due. While none does, the
// progress thread runs the queue at each of its ticks.
//
// A deadline decides only how soon something happens, and never whether it does.
#pragma once

#include "base/waiting.hpp"

#include <map>

namespace weft {

// Where the program's threads are. One that is near may yet add to a held batch.
enum class Program { polls, is_near, is_away };

// It must last for as long as its queue is run.
class Timer {
public:
  // Called with no lock held, perhaps on several threads at once. It must not wait. The timer is no
  // longer set by then. Unless the program polls, the call may come early, because the progress
  // thread is about to sleep.
  virtual void on_deadline(Clock::time_point now, Program program) = 0;

protected:
  ~Timer() = default;

private:
  friend class Deadlines;
  using Queue = std::multimap<Clock::time_point, Timer *>;

  std::atomic<Clock::time_point> due_ = Clock::time_point::max();
  Queue::iterator place_;
};

// Any thread may call anything here.
class Deadlines {
public:
  // No timer is due sooner than this after a run, so that polls seldom have more than a test to do.
  static constexpr auto grain = std::chrono::microseconds(100);

  explicit Deadlines(Progress &engine) : engine_(engine) {}

  // A timer that is set already keeps the earlier of the two times. The default is the next run.
  void set(Timer &timer, Clock::time_point due = {}) {
    due = std::max(due, next_run_.load(std::memory_order_relaxed)); // A stale one is only sooner.
    if (due < timer.due_.load())
      insert(timer, due);
  }

  bool is_due(Clock::time_point now) const { return now >= earliest_.load(); }
  bool is_empty() const { return earliest_.load() == Clock::time_point::max(); }
  void run(Clock::time_point now, Program program);

private:
  void insert(Timer &timer, Clock::time_point due);

  Progress &engine_;
  SpinLock lock_;
  Timer::Queue queue_;
  std::atomic<Clock::time_point> earliest_ = Clock::time_point::max();
  std::atomic<Clock::time_point> next_run_{};
};

} // namespace weft
