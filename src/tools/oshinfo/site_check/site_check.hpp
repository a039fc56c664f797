// oshinfo --test: an OpenSHMEM program that checks and measures the hosts on which it runs.
#pragma once

#include <chrono>

namespace weft::site {

// Every PE of the job calls this, and PE 0 prints the report. Returns the exit status.
int check_site(std::chrono::milliseconds measuring_time);

} // namespace weft::site
