// The PEs that take part in a collective, whether they are named by a team or by an active set.
#pragma once

#include "job.hpp"

#include <bit>
#include <span>

namespace job {

struct Group {
  const char *name;
  int start, stride, size;
  bool is_active_set = false;
  shmem_team_t team = SHMEM_TEAM_INVALID;

  int world_pe(int rank) const { return start + rank * stride; }
  int log_stride() const { return std::countr_zero(static_cast<unsigned>(stride)); }

  // The caller's place in the group, or -1.
  int rank() const;

  // Called by every PE of the job before a collective. Says whether the caller takes part.
  bool join() const;
};

// The world first, then the world reversed and some parts of it. Collective.
std::span<const Group> teams();
inline const Group &world() { return teams()[0]; }
inline const Group &reversed_world() { return teams()[1]; }

// The world first, then some parts of it.
std::span<const Group> active_sets();

// The pSync of every active-set call. join() makes it safe to use again.
extern long p_sync[SHMEM_SYNC_SIZE];

// A team routine and an active-set routine, each as a function whose first argument is a Group.
#define ON_TEAM(name)                                                                              \
  [](const Group &group, auto... arguments) { return shmem_##name(group.team, arguments...); }
#define ON_ACTIVE_SET(name)                                                                        \
  [](const Group &group, auto... arguments) {                                                      \
    shmem_##name(arguments..., group.start, group.log_stride(), group.size, p_sync);               \
    return 0;                                                                                      \
  }

} // namespace job
