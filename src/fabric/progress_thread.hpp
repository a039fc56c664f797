// Serves other PEs while this one computes. While the program is polling for itself the thread
// stays away, since competing for the endpoint makes both several times slower.
#pragma once

#include "base/descriptor.hpp"
#include "fabric/endpoint.hpp"

#include <thread>

namespace weft::fabric {

class ProgressThread {
public:
  explicit ProgressThread(Endpoint &endpoint);
  ~ProgressThread() { stop(); }

  void start();
  void stop();

  // A thread of the program has polled. The count need not be exact, so racing threads are fine.
  void note_poll() {
    polls_.store(polls_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  // An operation has begun. It may need a push that no descriptor will ask for.
  void note_start() {
    if (dormant_ && dormant_.exchange(false))
      wake();
  }

private:
  void run();
  void sleep(Clock::duration limit, bool watch_endpoint);
  void wake();

  Endpoint &endpoint_;
  Descriptor wake_up_;
  std::atomic<unsigned> polls_ = 0;
  std::atomic<bool> dormant_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

} // namespace weft::fabric
