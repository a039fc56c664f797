// Says where this PE's threads are, on whereabouts_signal: to oshrun, or else on standard error.
#pragma once

#include "diagnose/stalls.hpp"

#include <functional>

namespace weft::diagnose {

// Call once. It does nothing if the program has its own use for the signal. The job may be
// ended as soon as this PE has answered, so `before_answering` runs first, on the watch thread.
void answer_whereabouts(const Stalls &stalls, const Objects &objects,
                        std::function<void()> before_answering);

} // namespace weft::diagnose
