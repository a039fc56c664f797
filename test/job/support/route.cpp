#include "route.hpp"

#include <array>
#include <stdexcept>

namespace job {
namespace {

std::array<Route, 3> make_routes() {
  const shmem_team_config_t config{.num_contexts = 1};
  shmem_team_t backwards;
  shmem_ctx_t of_world, of_backwards;
  if (shmem_ctx_create(0, &of_world) != 0 ||
      shmem_team_split_strided(SHMEM_TEAM_WORLD, last_pe(), -1, n_pes(), &config,
                               SHMEM_TEAM_NUM_CONTEXTS, &backwards) != 0 ||
      shmem_team_create_ctx(backwards, 0, &of_backwards) != 0)
    throw std::runtime_error("cannot create the tests' contexts");
  return {no_context,
          {"a context of the world", of_world, false},
          {"a context of the reversed world", of_backwards, true}};
}

} // namespace

// The contexts and the team are left for shmem_finalize to destroy, as the specification allows.
std::span<const Route> routes() {
  static const std::array all = make_routes();
  return all;
}

} // namespace job
