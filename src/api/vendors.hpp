// The vendors' routines that are not just other names for standard ones.
#pragma once

#include "base/error.hpp"

namespace weft::api {

int local_npes(Routine routine);
void local_pes(Routine routine, int *pes, int room);
void local_complete(Routine routine);
void thread_hint(Routine routine);
double wtime(Routine routine);

} // namespace weft::api
