// Which NUMA node a PE's shared pages come from.
#pragma once

#include "base/types.hpp"

#include <sched.h>

#include <filesystem>

namespace weft::memory {

// Pages under this shared mapping will be placed as the caller's own would be, whichever process
// touches them first: by its policy if it has one, or else on its node if it is bound within one.
// It is a wish: without NUMA, or in a sandbox that forbids the calls, nothing happens.
void place_near_caller(MutableBytes pages);

bool node_holds(unsigned node, const cpu_set_t &cpus,
                const std::filesystem::path &nodes = "/sys/devices/system/node");

} // namespace weft::memory
