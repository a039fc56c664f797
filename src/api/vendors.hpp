// The vendors' routines that are not just other names for standard ones.
#pragma once

#include "base/error.hpp"

#include <weft/constants.h>

namespace weft::api {

int local_npes(Routine routine);
void local_pes(Routine routine, int *pes, int room);
void local_complete(Routine routine);
void thread_hint(Routine routine);
void team_create_strided(Routine routine, int start, int stride, int size, shmem_team_t *team);
void team_split(Routine routine, shmem_team_t parent, int color, int key, shmem_team_t *team);
void team_destroy_and_null(Routine routine, shmem_team_t *team);
double wtime(Routine routine);

} // namespace weft::api
