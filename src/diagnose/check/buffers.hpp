// Checks of a collective's memory. Weft accepts more here than the specification does.
#pragma once

#include "base/error.hpp"
#include "base/types.hpp"

namespace weft::diagnose {

// `in_place` says whether the specification lets the two be the same buffer.
void check_buffers(Routine routine, Bytes dest, Bytes source, bool in_place);

void check_sync_array(Routine routine, const long *sync);
void check_work_array(Routine routine, const void *work, std::size_t count, std::size_t size);

} // namespace weft::diagnose
