#pragma once

#include <sys/types.h>

#include <vector>

namespace weft::diagnose {

// The live threads of this process, less those that Weft and its dependencies started.
std::vector<pid_t> program_threads();

} // namespace weft::diagnose
