#include "api/vendors.hpp"

#include "api/common.hpp"
#include "api/teams.hpp"

namespace weft::api {
namespace {

runtime::Team &valid_team(Routine routine, const char *name, shmem_team_t team) {
  runtime::Team *found = running(routine).teams.find(routine, team);
  if (!found)
    fail(routine, "{} is SHMEM_TEAM_NULL; only a team's members may use it", name);
  return *found;
}

// The numbers in the job of every `stride`th PE of a team, which errors call `name`.
std::vector<int> strided_pes(Routine routine, const char *name, const runtime::Team &team,
                             int start, int stride, int size) {
  const auto members = team.members.slice(start, stride, size);
  if (!members)
    fail(routine, "{} has no {} distinct PEs from PE {} on with stride {}", name, size, start,
         stride);
  std::vector<int> pes(size);
  for (int rank = 0; rank < size; ++rank)
    pes[rank] = number((*members)[rank]);
  return pes;
}

} // namespace

int local_npes(Routine routine) { return team_n_pes(routine, SHMEM_TEAM_SHARED); }

void local_pes(Routine routine, int *pes, int room) {
  if (checked_count(routine, "npes", room) > 0)
    rma::check_not_null(routine, "pes", pes);
  for (int index = 0; index < std::min(room, local_npes(routine)); ++index)
    pes[index] = team_translate_pe(routine, SHMEM_TEAM_SHARED, index, SHMEM_TEAM_WORLD);
}

void local_complete(Routine routine) { runtime::default_context().complete_locally(routine); }

void thread_hint(Routine routine) { running(routine); }

double wtime(Routine) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void team_create_strided(Routine routine, int start, int stride, int size, shmem_team_t *team) {
  const auto pes =
      strided_pes(routine, "the job", running(routine).teams.world(), start, stride, size);
  team_create(routine, pes.data(), size, nullptr, 0, team);
}

void team_split(Routine routine, shmem_team_t parent, int color, int key, shmem_team_t *team) {
  valid_team(routine, "parent_team", parent);
  team_split_color(routine, parent, color, key, nullptr, 0, team);
}

// The parent's other PEs may or may not call, so this must not count among the parent's splits.
void team_split_among_members(Routine routine, shmem_team_t parent, int start, int stride, int size,
                              shmem_team_t *team) {
  const runtime::Team &whole = valid_team(routine, "parent_team", parent);
  auto pes = strided_pes(routine, "parent_team", whole, start, stride, size);
  std::ranges::sort(pes);
  team_create(routine, pes.data(), size, nullptr, 0, team);
  if (*team != SHMEM_TEAM_INVALID)
    (*team)->is_from_shared = whole.is_from_shared;
}

void team_split_plane(Routine routine, shmem_team_t parent, int x_range, int y_range,
                      shmem_team_t *x_team, shmem_team_t *y_team) {
  team_split_grid(routine, valid_team(routine, "parent_team", parent),
                  {{'x', x_range, x_team}, {'y', y_range, y_team}});
}

void team_split_box(Routine routine, shmem_team_t parent, int x_range, int y_range, int z_range,
                    shmem_team_t *x_team, shmem_team_t *y_team, shmem_team_t *z_team) {
  team_split_grid(routine, valid_team(routine, "parent_team", parent),
                  {{'x', x_range, x_team}, {'y', y_range, y_team}, {'z', z_range, z_team}});
}

void team_destroy_and_null(Routine routine, shmem_team_t *team) {
  team_destroy(routine, std::exchange(pointee(routine, "team", team), SHMEM_TEAM_INVALID));
}

int valid_team_my_pe(Routine routine, shmem_team_t team) {
  return valid_team(routine, "team", team).rank;
}

int valid_team_n_pes(Routine routine, shmem_team_t team) {
  return valid_team(routine, "team", team).members.size();
}

int valid_team_translate_pe(Routine routine, shmem_team_t from, int pe, shmem_team_t to) {
  valid_team(routine, "team1", from);
  valid_team(routine, "team2", to);
  return team_translate_pe(routine, from, pe, to);
}

} // namespace weft::api
