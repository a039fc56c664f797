// The progress engine, as the layers below it see it.
#pragma once

#include "base/deadlines.hpp"

namespace weft {

class Progress {
public:
  // These two return whether there was work. The first serves the network. The second is for a
  // thread that waits for other PEs: it takes in messages, grants credit, and resumes requests.
  virtual bool poll(Clock::time_point now) = 0;
  virtual bool serve_other_pes() = 0;
  // Sends what the thread has been holding back in the hope of more.
  virtual void before_waiting() = 0;
  // Leaves the work to the progress thread until the doorbell rings, or for `limit` at most.
  // Returns whether that thread had any.
  virtual bool sleep(Doorbell::Ticket ticket, Clock::duration limit) = 0;
  // Says that there is work which no descriptor will announce to the progress thread.
  virtual void note_work() = 0;
  // Says that the program is still serving the network, so that the progress thread need not.
  virtual void note_attention(Clock::time_point now) = 0;

  const bool has_network;
  const bool has_neighbours;
  Doorbell &doorbell;
  Deadlines deadlines{*this};
  // The disk thread has work. It may share the waiter's processor, and a yield would give it only
  // half of that.
  std::atomic<bool> is_disk_busy = false;

protected:
  Progress(bool has_network, bool has_neighbours, Doorbell &doorbell)
      : has_network(has_network), has_neighbours(has_neighbours), doorbell(doorbell) {}
  ~Progress() = default;
};

} // namespace weft
