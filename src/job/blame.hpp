// A launcher blames the first PE that it sees end, and a dying PE's sockets close before that.
#pragma once

#include <chrono>
#include <thread>

namespace weft::job {

// Call before failing in a way that another PE's death would explain.
inline void let_launcher_find_the_cause() { std::this_thread::sleep_for(std::chrono::seconds(1)); }

} // namespace weft::job
