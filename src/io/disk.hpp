// This PE's calls to the file system, which may block for seconds. They are jobs, which run one at
// a time and in their order: on a thread of the program's that is waiting for a file anyway, or
// else on the disk thread, which starts with the first.
#pragma once

#include "progress/engine.hpp"

#include <condition_variable>
#include <map>

namespace weft::io {

// Any thread or fiber may call anything here.
class Disk {
public:
  using Ticket = std::uint64_t; // Zero is one that is done.

  explicit Disk(progress::Engine &engine) : engine_(engine) {}

  Ticket submit(std::function<void()> job);
  void wait(Routine routine, Ticket ticket);
  void run(Routine routine, std::function<void()> job) { wait(routine, submit(std::move(job))); }

  // For a thread that waits for a read or write. Running the jobs itself spares two switches of
  // thread for each, which cost a fifth of a write to the page cache.
  void help_until(Routine routine, const std::atomic<bool> &is_done);

  // For the search for a deadlock: how many jobs it has done, if that is all of them.
  std::optional<std::uint64_t> count_if_idle();

private:
  using Guard = std::unique_lock<std::mutex>;

  [[noreturn]] void work();
  // These need the lock. The second releases it for a while.
  bool has_job_to_start() const { return !jobs_.empty() && !is_running_; }
  void run_next(Guard &guard);
  void call_thread();

  progress::Engine &engine_;
  std::mutex lock_;
  std::condition_variable has_job_;
  std::deque<std::function<void()>> jobs_;
  std::multimap<Ticket, Fiber *> parked_;
  int helpers_ = 0;
  bool is_running_ = false;
  Ticket submitted_ = 0;
  std::atomic<Ticket> done_ = 0;
};

} // namespace weft::io
