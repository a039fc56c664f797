// Latency, bandwidth and message rate, from the first PE of each host to its target.
#pragma once

#include "tools/oshinfo/site_check/buffers.hpp"
#include "tools/oshinfo/site_check/hosts.hpp"

#include <chrono>

namespace weft::site {

// Collective. Each host spends about `time` on each measurement, and PE 0 prints a table.
void measure_speeds(const Hosts &hosts, const Buffers &buffers, std::chrono::milliseconds time);

} // namespace weft::site
