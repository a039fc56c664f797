// Says where this PE's threads are, on whereabouts_signal: to oshrun, or else on standard error.
#pragma once

#include "diagnose/stalls.hpp"

namespace weft::diagnose {

// Call once. It does nothing if the program has its own use for the signal.
void answer_whereabouts(const Stalls &stalls);

} // namespace weft::diagnose
