// What real providers do to the process around them, as their source shows.
#pragma once

#include "model.hpp"

#include <atomic>

namespace strict {

void on_fabric_opened();
void on_domain_opened();

// From the job's UUID, which psm3 reads as it is loaded and opx as it opens a domain. Neither looks
// at the environment for it again.
inline std::uint64_t job_identity = 0;

// Set while a table moves that transfers read with no lock. A call from another thread is a fault.
inline std::atomic<bool> table_is_moving = false;
void move_table();

} // namespace strict
