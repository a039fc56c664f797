// Threads that finish, in the background, what the program has started and may wait for later.
// There is none until then, and one for each queue that has work.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

namespace weft {

// The object must last as long as the process.
class Workers {
public:
  // The tasks of one queue run in order. Those of different queues never wait for each other.
  void submit(std::uint64_t queue, std::function<void()> task);

  // How many queues have work.
  int busy() const { return busy_; }
  std::uint64_t finished() const { return finished_; } // Tasks, ever.

private:
  void work();

  std::mutex lock_;
  std::condition_variable has_work_;
  std::map<std::uint64_t, std::deque<std::function<void()>>> queues_;
  std::deque<std::uint64_t> unattended_;
  int threads_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
};

} // namespace weft
