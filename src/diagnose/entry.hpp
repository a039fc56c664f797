// What the entry points see of checking and profiling. With both off, each costs one test, and
// the hot path not even that: it gets here only because it has been left no shortcuts.
#pragma once

#include "base/waiting.hpp"
#include "diagnose/activity.hpp"
#include "diagnose/polls.hpp"
#include "runtime/team.hpp"

namespace weft::diagnose {

class Checker;
class Profiler;
namespace race {
class Detector;
}

// Set by the first init.
struct Modes {
  bool any = false; // Also under a thread sanitizer, which must be told of each call.
  Checker *checker = nullptr;
  race::Detector *races = nullptr; // Only beside a checker.
  Profiler *profiler = nullptr;
};
[[gnu::visibility("hidden")]] extern constinit Modes modes;

// Whether every put, get and atomic must go to perform(), and whether events.hpp must hear the
// rest.
inline bool is_observed() { return modes.any; }
inline bool is_checked() { return modes.checker; }

// One call of the program's, from its start to its return. It must be made in the entry point, or
// in a function that the entry point leaves to finish the call.
class Entry {
public:
  [[gnu::always_inline]] Entry(Routine routine, Activity activity) {
    if (modes.any) [[unlikely]]
      begin(routine, activity, __builtin_return_address(0));
  }
  Entry(const Entry &) = delete;
  Entry &operator=(const Entry &) = delete;
  ~Entry() {
    if (is_begun_) [[unlikely]]
      end();
  }

  // These are about the calling thread's call, if it is in one, or a fiber's request.
  static bool is_open();
  static Site site();
  static void add_bytes(std::size_t bytes);
  static void add_transfer(std::size_t bytes, WorldPe target, rma::Path path);

private:
  friend void perform(weft_context &, const rma::Operation &, const void *);

  Entry() = default;
  void begin(Routine routine, Activity activity, const void *return_address);
  void end();

  bool is_begun_ = false;
  bool may_observe_; // It may tell the caller what another PE has done. Set by begin().
  Call call_;        // Filled by begin().
};

// While a function of shmem.hpp that is not inlined makes calls for the program, this is where the
// program has called that function. Those calls are then reported at that place.
[[gnu::visibility("hidden")]] extern constinit thread_local Site site_above_header;

// For a scope in which a call runs the program's own code, which is no part of that call.
class Interlude {
public:
  Interlude() {
    if (modes.any) [[unlikely]]
      begin();
  }
  Interlude(const Interlude &) = delete;
  Interlude &operator=(const Interlude &) = delete;
  ~Interlude() {
    if (is_begun_) [[unlikely]]
      end();
  }

private:
  void begin();
  void end();

  bool is_begun_ = false;
  int depth_in_library_ = 0;
  Call *call_ = nullptr;
  Site site_above_header_ = nullptr;
  Clock::time_point began_;
};

// The whole of a put, get or atomic, in either mode.
void perform(weft_context &context, const rma::Operation &op, const void *return_address);

// The same for one that is part of a call which has an Entry.
void perform_in_call(weft_context &context, const rma::Operation &op);

// For shmem_pcontrol.
void switch_recording(bool is_on);

} // namespace weft::diagnose
