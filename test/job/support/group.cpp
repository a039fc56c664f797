#include "group.hpp"

#include <stdexcept>
#include <vector>

namespace job {
namespace {

std::vector<Group> make_teams() {
  std::vector<Group> groups = {{"the world", 0, 1, n_pes(), false, SHMEM_TEAM_WORLD},
                               {"the reversed world", last_pe(), -1, n_pes()},
                               {"the even PEs", 0, 2, (n_pes() + 1) / 2},
                               {"the last PE", last_pe(), 1, 1}};
  if (n_pes() > 2)
    groups.push_back({"all but PE 0", 1, 1, n_pes() - 1});
  for (Group &group : std::span(groups).subspan(1))
    if (shmem_team_split_strided(SHMEM_TEAM_WORLD, group.start, group.stride, group.size, nullptr,
                                 0, &group.team) != 0)
      throw std::runtime_error("cannot create the tests' teams");
  return groups;
}

std::vector<Group> make_active_sets() {
  std::vector<Group> groups = {{"the active set of all", 0, 1, n_pes(), true},
                               {"the active set of even PEs", 0, 2, (n_pes() + 1) / 2, true}};
  if (n_pes() > 1)
    groups.push_back({"the active set of all but PE 0", 1, 1, n_pes() - 1, true});
  if (n_pes() > 5)
    groups.push_back({"the active set of PEs 1 and 5", 1, 4, 2, true});
  return groups;
}

} // namespace

static_assert(SHMEM_SYNC_VALUE == 0);
long p_sync[SHMEM_SYNC_SIZE];

int Group::rank() const {
  for (int rank = 0; rank < size; rank++)
    if (world_pe(rank) == me())
      return rank;
  return -1;
}

bool Group::join() const {
  if (is_active_set)
    shmem_barrier_all();
  return rank() >= 0;
}

std::span<const Group> teams() {
  static const std::vector all = make_teams();
  return all;
}

std::span<const Group> active_sets() {
  static const std::vector all = make_active_sets();
  return all;
}

} // namespace job
