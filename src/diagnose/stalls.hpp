// Which threads of this PE are in long waits for other PEs, and for what.
#pragma once

#include "base/stall.hpp"
#include "diagnose/objects.hpp"

#include <mutex>

namespace weft::diagnose {

class Stalls {
public:
  explicit Stalls(const Objects &objects) : objects_(objects) {}

  // These two are about the calling thread. The first returns how long it has been stalled.
  Clock::duration note(Awaited awaited);
  void end();

  // From here until the next init, this PE only serves the others.
  void set_leaving(bool is_leaving) { is_leaving_ = is_leaving; }
  bool is_leaving() const { return is_leaving_; }

  // What the threads have seen so far no longer counts for all_stuck().
  void ask_for_fresh_looks();

  // If every thread of the program is stalled, and each has found its condition false since the
  // last ask: how many stalls have ever ended.
  std::optional<std::uint64_t> all_stuck() const;

  // Whether a thread is stalled in a collective that a destructor of shmem.hpp calls, or in the
  // wait of a future.
  bool any_releases() const;
  bool any_watches_variable() const;

  // "shmem_barrier_all at heat.c:42 (main) waits for ...", or nothing if it is not stalled.
  std::optional<std::string> describe(pid_t thread) const;

private:
  struct Stalled {
    Awaited awaited;
    Site site;
    Clock::time_point since;
    int looks;
  };

  const Objects &objects_;
  std::atomic<bool> is_leaving_ = false;
  mutable std::mutex lock_;
  std::map<pid_t, Stalled> by_thread_;
  std::uint64_t ended_ = 0;
};

} // namespace weft::diagnose
