#pragma once

#include "memory/shared_file.hpp"

namespace weft::memory {

// Arranges that a forked child's globals and heap are its own, as they would be without Weft.
void privatise_on_fork(const SharedFile &file);

} // namespace weft::memory
