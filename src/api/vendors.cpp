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

void team_create_strided(Routine routine, int start, int stride, int size, shmem_team_t *team) {
  const auto members = running(routine).teams.world().members.slice(start, stride, size);
  if (!members)
    fail(routine, "the job has no {} distinct PEs from PE {} on with stride {}", size, start,
         stride);
  std::vector<int> pes(size);
  for (int rank = 0; rank < size; ++rank)
    pes[rank] = number((*members)[rank]);
  team_create(routine, pes.data(), size, nullptr, 0, team);
}

void team_split(Routine routine, shmem_team_t parent, int color, int key, shmem_team_t *team) {
  if (team_split_color(routine, parent, color, key, nullptr, 0, team) != 0)
    fail(routine, "parent_team is SHMEM_TEAM_INVALID; only a team's members may split it");
}

void team_destroy_and_null(Routine routine, shmem_team_t *team) {
  team_destroy(routine, std::exchange(pointee(routine, "team", team), SHMEM_TEAM_INVALID));
}

double wtime(Routine) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace weft::api
