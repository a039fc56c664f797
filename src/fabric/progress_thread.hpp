// Serves other PEs while this one computes. While the program is attending to a lane the thread
// stays away from it, since competing for the endpoint makes both several times slower.
#pragma once

#include "base/descriptor.hpp"
#include "fabric/channel_pool.hpp"

#include <poll.h>

#include <thread>

namespace weft::fabric {

class ProgressThread {
public:
  ProgressThread(const ChannelPool &lanes, const Domain &domain);
  ~ProgressThread() { stop(); }

  void start();
  void stop();
  void wake();

  // A lane has work that no descriptor will announce.
  void note_work() {
    if (dormant_ && dormant_.exchange(false))
      wake();
  }

private:
  void run();
  Clock::duration visit(Lane &lane, Clock::duration &nap);
  bool all_idle() const;
  void sleep(Clock::duration limit);

  const ChannelPool &lanes_;
  const Domain &domain_;
  Descriptor wake_up_;
  std::vector<pollfd> watched_;
  std::atomic<bool> dormant_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

} // namespace weft::fabric
