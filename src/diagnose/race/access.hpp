// One access to memory, and the rules that say whether two of them race.
//
// Each access carries its thread's clock, which also says what was complete by then. So the verdict
// on two accesses depends on them alone, and not on when their descriptions reach the memory's PE.
#pragma once

#include "base/error.hpp"
#include "diagnose/race/vector_clock.hpp"
#include "diagnose/symbols.hpp"

namespace weft::diagnose::race {

enum class Role : std::uint8_t {
  program, // A load or store.
  buffer,  // The caller's side of a routine.
  remote,  // The target's side of a put or get.
  atomic,  // The word of an atomic or a signal.
};

// Atomics exclude each other only if these are equal.
struct AtomicType {
  std::uint8_t width = 0; // Zero for a plain access.
  Number number = Number::unsigned_integer;
  enum Domain : std::uint8_t { world, shared, processor } domain = world;

  bool operator==(const AtomicType &) const = default;
};

// What stays the same when a thread repeats a line.
struct Kind {
  Site site = nullptr; // These two are addresses in the PE that made the access.
  Routine routine = nullptr;
  ThreadId thread = 0;
  WorldPe target{};               // The operation's, even for its buffer.
  ContextId context = no_context; // Whose fences and quiets apply.
  Role role = Role::program;
  AtomicType type = {};
  bool writes = false;
  bool is_deferred = false; // It goes on after its call has returned.
  bool is_word = false;     // It is small enough to be a flag.
  bool is_checked = true;   // False if it only carries order.
  bool is_release = false;  // Whoever sees its value learns its clock.

  bool operator==(const Kind &) const = default;
};

struct Stamp {
  Kind kind;
  Tick tick = 0;
  Tick last_tick = 0; // Later than `tick` if this stands for several.
};

struct Access : Stamp {
  SharedClock clock; // It may leave out the thread's own ticks.
};

// Whether they would race on the same bytes, if nothing ordered them.
inline bool conflict(const Kind &one, const Kind &other) {
  if (!one.is_checked || !other.is_checked || !(one.writes || other.writes))
    return false;
  // Races among one PE's own loads and stores are a thread sanitizer's matter.
  if (one.role == Role::program && other.role == Role::program &&
      pe_of(one.thread) == pe_of(other.thread))
    return false;
  return one.type.width == 0 || one.type != other.type;
}

// `later` is null if the clock is no access's.
bool is_complete(const Stamp &access, const VectorClock &clock, const Kind *later = nullptr);
bool precedes(const Access &earlier, const Access &later);

// The latest tick of a thread that the access knows of.
Tick latest_known(const Access &access, ThreadId thread);

// These add to a clock what is known once an access has been issued, and once it has taken effect.
void learn_issue(VectorClock &clock, const Access &access);
void learn_effect(VectorClock &clock, const Access &access);

// The same for a write that the clock's thread may or may not have seen.
void assume_polled(VectorClock &clock, const Access &write);

} // namespace weft::diagnose::race
