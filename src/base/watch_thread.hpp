// The one thread for everything that is rare and has a descriptor or a period: the tripwire,
// lifelines, and requests for whereabouts. It starts with the first watch.
#pragma once

#include "base/waiting.hpp"

#include <poll.h>

#include <optional>
#include <span>
#include <vector>

namespace weft {

// Both functions run on the watch thread, and hold up the other watches while they do.
class Watch {
public:
  // Adds the descriptors to sleep on, and returns when to wake if none of them is ready.
  virtual std::optional<Clock::time_point> before_sleep(std::vector<pollfd> &descriptors) = 0;
  // Called after every sleep, whatever has ended it, with those same descriptors.
  virtual void after_sleep(std::span<const pollfd> descriptors) = 0;

protected:
  ~Watch() = default;
};

// The watch must last as long as the process.
void add_watch(Watch &watch);

// Ends the present or the next sleep. It is safe in a signal handler, after add_watch().
void wake_watch_thread();

} // namespace weft
