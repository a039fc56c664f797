// A launcher blames the first PE that it sees end, and a dying PE's sockets close before that.
#pragma once

#include "base/waiting.hpp"

namespace weft::job {

// Call before failing in a way that another PE's death would explain.
inline void let_launcher_find_the_cause() { sleep_for(std::chrono::seconds(1)); }

} // namespace weft::job
