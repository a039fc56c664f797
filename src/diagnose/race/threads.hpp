// The clocks of this PE's threads, and what its fences and quiets add to them.
#pragma once

#include "diagnose/race/access.hpp"

#include <bitset>
#include <deque>
#include <map>
#include <mutex>

namespace weft::diagnose::race {

// A call that another thread may learn of, as far as a report needs it to name the cure.
struct Step {
  enum Sort : std::uint8_t { other, sync, write };

  Routine routine = nullptr;
  Site site = nullptr;
  Sort sort = other;
  WorldPe target{};
  ContextId context = no_context;
};

struct Thread;

// Any thread may call anything here. Several may share a Thread, and then count as one.
class Threads {
public:
  explicit Threads(WorldPe me);
  ~Threads();

  Thread &first();
  Thread &begin(const VectorClock &known);
  void end(Thread &thread);

  // A context that has been destroyed gives up its number.
  ContextId id_of(const void *context);
  bool has_id(const void *context);
  void forget_context(const void *context);

  // Gives a call a tick of its own, which only then may be made known to others.
  Access step(Thread &thread, const Step &step);
  // The tick of the thread's loads and stores until its next step.
  Access present(const Thread &thread);
  std::optional<Step> step_at(ThreadId thread, Tick tick);

  void learn(Thread &thread, const VectorClock &clock);
  // For what a non-blocking fetch has seen.
  void learn_at_quiet(ContextId context, const VectorClock &clock);

  // They apply to the context's operations that happen before them. No `pes` stands for all.
  void fence(Thread &thread, ContextId context);
  void quiet(Thread &thread, ContextId context, std::span<const WorldPe> pes);

  bool does_any_know_complete(const Stamp &access);

  // Where loads are not seen, the program may have polled any flag that has arrived.
  void note_flag(const Access &write);
  void assume_flags_polled(Thread &thread);

private:
  void cover(Thread &thread, ContextId context, Reach reach, std::span<const WorldPe> pes);

  const WorldPe me_;
  std::mutex lock_;
  std::vector<std::unique_ptr<Thread>> slots_;
  std::uint64_t ended_ = 0;
  std::map<const void *, ContextId> contexts_;
  std::array<std::bitset<threads_per_pe>, 256> users_; // Of each context, by slot.
  std::map<ContextId, VectorClock> fetched_;
  std::map<std::tuple<ThreadId, ContextId, Role, bool>, Access> flags_;
};

} // namespace weft::diagnose::race
