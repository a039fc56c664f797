// Teams, and the contexts that are made from them: the objects behind the API's handles.
#pragma once

#include "collectives/shape.hpp"
#include "rma/context.hpp"

#include <weft/constants.h>

struct weft_team {
  weft::rma::Members members;
  int rank = 0;
  std::uint64_t tag = 0; // Equal on all members, and different from their other teams'.
  std::uint64_t splits =
      0; // And files. Those calls are collective, so the members count them alike.
  shmem_team_config_t config{};
  weft::collectives::Shape shape = {};
  std::shared_ptr<const std::vector<weft::WorldPe>> list = {}; // If `members` is cut from one.
  bool is_live = false;
  bool is_from_shared = false;                 // It is SHMEM_TEAM_SHARED, or descends from it.
  bool has_one_executable = true;              // Its members lay their globals out alike.
  std::string name = {};                       // For messages.
  std::vector<weft::memory::Bases> bases = {}; // By rank. Filled for the team's first context.
};

// Aligned, since threads that use different contexts must not share a cache line.
struct alignas(weft::cache_line) weft_context : weft::rma::Context {
  using Context::Context;

  shmem_team_t team = nullptr;
  std::optional<pthread_t> owner; // Of a private context.
};

namespace weft::runtime {

using Team = weft_team;

} // namespace weft::runtime
