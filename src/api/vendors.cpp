#include "api/vendors.hpp"

#include "api/common.hpp"
#include "api/teams.hpp"

namespace weft::api {

int local_npes(Routine routine) { return team_n_pes(routine, SHMEM_TEAM_SHARED); }

void local_pes(Routine routine, int *pes, int room) {
  if (checked_count(routine, "npes", room) > 0)
    comm::check_not_null(routine, "pes", pes);
  for (int index = 0; index < std::min(room, local_npes(routine)); ++index)
    pes[index] = team_translate_pe(routine, SHMEM_TEAM_SHARED, index, SHMEM_TEAM_WORLD);
}

void local_complete(Routine routine) { runtime::default_context().complete_locally(routine); }

void thread_hint(Routine routine) { running(routine); }

double wtime(Routine) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace weft::api
