// What a thread knows to have happened. Each thread of the job counts ticks, and a plain vector
// clock would hold the latest that is known of each. But a put is issued at one moment and complete
// at another, which differs from context to context and from target to target. So this clock is a
// set of facts, each of which says that some of one thread's accesses, up to a tick, are complete.
//
// Whatever is done to bound its size adds order. That may hide a race, but cannot invent one.
#pragma once

#include "base/types.hpp"

#include <memory>
#include <vector>

namespace weft::diagnose::race {

using Tick = std::uint64_t;

// A PE's number, and a slot among its threads.
using ThreadId = std::uint32_t;
inline constexpr ThreadId threads_per_pe = 128;
constexpr WorldPe pe_of(ThreadId thread) { return WorldPe(thread / threads_per_pe); }

// Unique within a PE. Requests that have no context are completed one by one, as if on their own.
enum ContextId : std::uint8_t { no_context, requests_context, default_context };

// Which of a thread's accesses on a context a fact is about.
enum class Reach : std::uint8_t {
  all,      // With no context: its loads, stores and blocking calls, and the issue of the rest.
  fenced,   // They are not complete, but a fence has followed them.
  to_pe,    // Those that go to one PE.
  sent,     // The puts and atomics that go to one PE.
  single,   // Only the one with this tick.
  pollable, // The word-sized puts to one PE, which it may have seen by polling.
};

class Fact {
public:
  Fact() = default;
  Fact(ThreadId thread, ContextId context, Reach reach, WorldPe target, Tick tick)
      : scope_(std::uint64_t{thread} << 36 | std::uint64_t{context} << 28 |
               static_cast<std::uint64_t>(reach) << 25 | number(target)),
        tick_(tick) {}
  static Fact issued(ThreadId thread, Tick tick) {
    return {thread, no_context, Reach::all, {}, tick};
  }

  ThreadId thread() const { return scope_ >> 36; }
  ContextId context() const { return ContextId(scope_ >> 28 & 0xff); }
  Reach reach() const { return Reach(scope_ >> 25 & 7); }
  WorldPe target() const { return WorldPe(scope_ & 0x1ffffff); }
  Tick tick() const { return tick_; }

  // Equal for facts about one thread's use of one context.
  std::uint64_t group() const { return scope_ >> 28; }
  bool has_scope_of(const Fact &other) const { return scope_ == other.scope_; }

  auto operator<=>(const Fact &) const = default; // NOLINT(modernize-use-nullptr): a false alarm.

private:
  std::uint64_t scope_;
  Tick tick_;
};

class VectorClock {
public:
  VectorClock() = default;
  explicit VectorClock(Bytes packed);
  Bytes packed() const { return std::as_bytes(std::span(facts_)); }
  bool is_packed_as(Bytes packed) const;

  void add(const Fact &fact);
  void join(const VectorClock &other);

  std::span<const Fact> facts() const { return facts_; }
  std::span<const Fact> about(ThreadId thread, ContextId context) const;
  Tick latest_of(ThreadId thread) const;

  bool operator==(const VectorClock &) const = default;

private:
  using Position = std::vector<Fact>::iterator;

  static Position tidy_group(Position first, Position last);

  std::vector<Fact> facts_; // Sorted.
};

using SharedClock = std::shared_ptr<const VectorClock>;

} // namespace weft::diagnose::race
