#include "diagnose/race/threads.hpp"

#include <algorithm>
#include <utility>

namespace weft::diagnose::race {

struct Thread {
  explicit Thread(ThreadId id) : id(id) {}

  void set_clock(VectorClock &&changed) {
    if (changed != *clock)
      clock = std::make_shared<VectorClock>(std::move(changed));
  }
  auto &entry_for(Tick of_step) { return steps[of_step / 2 % steps.size()]; }

  const ThreadId id;
  int users = 0;
  std::uint64_t ended_as = 0; // 1 for the first of the PE's threads to end.
  Tick tick = 1;              // Odd between steps.
  SharedClock clock = std::make_shared<VectorClock>();
  std::array<std::pair<Tick, Step>, 256> steps; // The latest.
};

namespace {

// Past this, a new thread takes over from the one that ended first, and so seems to come after it.
constexpr std::size_t most_slots_unless_live = 32;

} // namespace

Threads::Threads(WorldPe me) : me_(me) { begin({}); }
Threads::~Threads() = default;

Thread &Threads::first() {
  const std::lock_guard guard(lock_);
  return *slots_.front();
}

Thread &Threads::begin(const VectorClock &known) {
  const std::lock_guard guard(lock_);
  // A thread's last step is the release that tells of its end.
  auto slot = std::ranges::find_if(slots_, [&](const auto &ended) {
    return ended->users == 0 && known.latest_of(ended->id) + 1 >= ended->tick;
  });
  if (slot == slots_.end() && slots_.size() >= most_slots_unless_live) {
    slot = std::ranges::min_element(
        slots_, {}, [](const auto &old) { return std::pair(old->users, old->ended_as); });
    if ((*slot)->users > 0 && slots_.size() < threads_per_pe)
      slot = slots_.end();
  }
  if (slot == slots_.end())
    slot =
        slots_.insert(slot, std::make_unique<Thread>(number(me_) * threads_per_pe + slots_.size()));
  Thread &thread = **slot;
  ++thread.users;
  VectorClock both = *thread.clock;
  both.join(known);
  thread.set_clock(std::move(both));
  return thread;
}

void Threads::end(Thread &thread) {
  const std::lock_guard guard(lock_);
  --thread.users;
  thread.ended_as = ++ended_;
}

// Contexts past the last number share it, so that a quiet on one seems to complete them all.
ContextId Threads::id_of(const void *context) {
  const std::lock_guard guard(lock_);
  if (const auto found = contexts_.find(context); found != contexts_.end())
    return found->second;
  std::bitset<256> is_taken;
  for (const auto &[other, id] : contexts_)
    is_taken.set(id);
  std::size_t id = default_context;
  while (is_taken[id] && id + 1 < is_taken.size())
    ++id;
  return contexts_[context] = ContextId(id);
}

bool Threads::has_id(const void *context) {
  const std::lock_guard guard(lock_);
  return contexts_.contains(context);
}

void Threads::forget_context(const void *context) {
  const std::lock_guard guard(lock_);
  contexts_.erase(context);
}

Access Threads::step(Thread &thread, const Step &step) {
  const std::lock_guard guard(lock_);
  const Tick tick = (thread.tick += 2) - 1;
  thread.entry_for(tick) = {tick, step};
  users_[step.context].set(thread.id % threads_per_pe);
  return {{{step.site, step.routine, thread.id, step.target, step.context}, tick, tick},
          thread.clock};
}

Access Threads::present(const Thread &thread) {
  const std::lock_guard guard(lock_);
  return {{{.thread = thread.id, .target = me_}, thread.tick, thread.tick}, thread.clock};
}

std::optional<Step> Threads::step_at(ThreadId thread, Tick tick) {
  const std::lock_guard guard(lock_);
  const auto &[its_tick, step] = slots_.at(thread % threads_per_pe)->entry_for(tick);
  return its_tick == tick && step.routine ? std::optional(step) : std::nullopt;
}

void Threads::learn(Thread &thread, const VectorClock &clock) {
  const std::lock_guard guard(lock_);
  VectorClock both = *thread.clock;
  both.join(clock);
  thread.set_clock(std::move(both));
}

void Threads::learn_at_quiet(ContextId context, const VectorClock &clock) {
  const std::lock_guard guard(lock_);
  fetched_[context].join(clock);
}

void Threads::fence(Thread &thread, ContextId context) {
  cover(thread, context, Reach::fenced, std::array{WorldPe{}});
}

void Threads::quiet(Thread &thread, ContextId context, std::span<const WorldPe> pes) {
  pes.empty() ? cover(thread, context, Reach::all, std::array{WorldPe{}})
              : cover(thread, context, Reach::to_pe, pes);
}

void Threads::cover(Thread &thread, ContextId context, Reach reach, std::span<const WorldPe> pes) {
  const std::lock_guard guard(lock_);
  VectorClock clock = *thread.clock;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const Thread &user = *slots_[slot];
    const Tick known = &user == &thread ? thread.tick : clock.latest_of(user.id);
    if (users_[context][slot] && known > 0)
      for (const WorldPe pe : pes)
        clock.add({user.id, context, reach, pe, known});
  }
  if (reach != Reach::fenced && fetched_.contains(context))
    clock.join(fetched_[context]);
  thread.set_clock(std::move(clock));
}

bool Threads::does_any_know_complete(const Stamp &access) {
  const std::lock_guard guard(lock_);
  return std::ranges::any_of(
      slots_, [&](const auto &thread) { return is_complete(access, *thread->clock); });
}

void Threads::note_flag(const Access &write) {
  const Kind &kind = write.kind;
  const std::lock_guard guard(lock_);
  Access &kept =
      flags_.try_emplace({kind.thread, kind.context, kind.role, kind.is_word}, write).first->second;
  const Tick first = std::min(kept.tick, write.tick);
  if (write.tick > kept.last_tick)
    kept = write;
  kept.tick = first;
}

// A write that the thread already knows to have been issued is no flag that it was waiting for.
void Threads::assume_flags_polled(Thread &thread) {
  const std::lock_guard guard(lock_);
  if (flags_.empty())
    return;
  VectorClock clock = *thread.clock;
  for (const auto &[key, write] : std::exchange(flags_, {}))
    if (thread.clock->latest_of(write.kind.thread) < write.last_tick)
      assume_polled(clock, write);
  thread.set_clock(std::move(clock));
}

} // namespace weft::diagnose::race
