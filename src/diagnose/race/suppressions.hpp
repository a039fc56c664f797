// The races that the user has asked not to hear of, with SHMEM_CHECK_IGNORE.
#pragma once

#include <span>
#include <string>

namespace weft::diagnose::race {

// `names` has the variable, or where the block was allocated, and the places of the two accesses.
// A place reads "heat.c:42 (main)", and is matched by its file, its file and line, or its function.
bool is_suppressed(std::span<const std::string> patterns, std::span<const std::string> names);

} // namespace weft::diagnose::race
