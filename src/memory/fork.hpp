// Gives a forked child globals and a heap of its own, as it would have without Weft.
#pragma once

#include "memory/shared_file.hpp"

namespace weft::memory {

void privatise_on_fork(const SharedFile &file);

// Does the same for this process, now. No other thread may be writing to that memory.
void privatise_now();

} // namespace weft::memory
