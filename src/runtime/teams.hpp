// Makes, finds and destroys this PE's teams and contexts. Nothing here communicates but quiet.
#pragma once

#include "runtime/pool.hpp"
#include "runtime/team.hpp"

#include <map>
#include <mutex>

namespace weft::runtime {

class Teams {
public:
  Teams(const rma::Paths &paths, weft_context &default_context)
      : paths_(paths), default_context_(default_context) {}

  // Init opens the predefined teams and the default context; the last finalize closes everything.
  void open();
  void close(const char *why);

  // For a forked child, and so without the lock: another thread's hold on it would last for ever.
  void disown_contexts(const char *why);

  // Where each PE is. Until this, a job with a fabric has no two together.
  struct Seat {
    WorldPe leader; // The first PE of its host.
    job::Locality locality;
  };
  void learn_seats(std::vector<Seat> seats);

  // Only for a job of several programs: a number for each PE that tells its executable.
  void learn_executables(std::vector<std::uint64_t> executables);

  Team &world() { return world_; }

  // Null for SHMEM_TEAM_INVALID. Fails if the team has been destroyed.
  Team *find(Routine routine, shmem_team_t handle) {
    if (handle == SHMEM_TEAM_WORLD) [[likely]]
      return &world_;
    if (handle == SHMEM_TEAM_SHARED)
      return &shared_;
    if (handle != SHMEM_TEAM_INVALID && !handle->is_live)
      fail(routine, "the team has been destroyed; destroy it only after its last use");
    return handle;
  }

  // Every member of the parent calls this, and those outside `members` get SHMEM_TEAM_INVALID.
  shmem_team_t split(Team &parent, const rma::Members &members, shmem_team_config_t config);
  // The same for a list of distinct PEs. Only they need call.
  using List = decltype(Team::list);
  shmem_team_t create(const List &list, shmem_team_config_t config);
  void destroy(Routine routine, Team &team);

  // The team that stands for an active set, until the last finalize.
  const Team &active_set(Routine routine, int start, int log_stride, int size) {
    return start == 0 && log_stride == 0 && size == paths_.job_size
               ? whole_set_
               : smaller_set(routine, start, log_stride, size);
  }

  shmem_ctx_t create_context(shmem_team_t handle, Team &team, rma::Ownership ownership);
  void destroy_context(Routine routine, weft_context &context);
  void quiet_every_context(Routine routine);
  std::vector<weft_context *> open_contexts(shmem_team_t only_of = SHMEM_TEAM_INVALID);

private:
  Team make(const rma::Members &members, std::uint64_t tag, std::string name) const;
  shmem_team_t add(const rma::Members &members, std::uint64_t tag, shmem_team_config_t config,
                   List list);
  void make_predefined();
  const Team &smaller_set(Routine routine, int start, int log_stride, int size);

  const rma::Paths &paths_;
  weft_context &default_context_;
  std::uint64_t openings_ = 0;
  Team world_;
  Team shared_;
  Team whole_set_;
  std::vector<Seat> seats_;
  std::vector<std::uint64_t> executables_;

  std::mutex lock_;
  std::map<std::array<int, 3>, Team> smaller_sets_;
  std::map<std::uint64_t, std::uint64_t> made_from_list_; // By the list's digest.
  Pool<Team> teams_;
  Pool<weft_context> contexts_;
};

} // namespace weft::runtime
