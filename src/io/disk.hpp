// The thread that makes this PE's calls to the file system, which may block for seconds. It starts
// with the first job, and runs jobs in their order.
#pragma once

#include "comm/engine.hpp"

#include <condition_variable>
#include <map>

namespace weft::io {

// Any thread or fiber may call anything here.
class Disk {
public:
  using Ticket = std::uint64_t; // Zero is one that is done.

  explicit Disk(comm::Engine &engine) : engine_(engine) {}

  Ticket submit(std::function<void()> job);
  void wait(Routine routine, Ticket ticket);
  void run(Routine routine, std::function<void()> job) { wait(routine, submit(std::move(job))); }

  // For the search for a deadlock: how many jobs it has done, if that is all of them.
  std::optional<std::uint64_t> count_if_idle();

private:
  [[noreturn]] void work();

  comm::Engine &engine_;
  std::mutex lock_;
  std::condition_variable has_job_;
  std::deque<std::function<void()>> jobs_;
  std::multimap<Ticket, Fiber *> parked_;
  Ticket submitted_ = 0;
  std::atomic<Ticket> done_ = 0;
};

} // namespace weft::io
