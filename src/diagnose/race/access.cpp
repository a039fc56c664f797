#include "diagnose/race/access.hpp"

#include <algorithm>

namespace weft::diagnose::race {
namespace {

// Stores, puts and atomics. A fence does not order gets.
bool obeys_fences(const Kind &kind) {
  return kind.role == Role::atomic || (kind.writes && kind.role != Role::buffer);
}

// A put that has been delivered has also finished with its source.
bool is_part_of_put(const Kind &kind) {
  return obeys_fences(kind) || (kind.role == Role::buffer && !kind.writes);
}

bool covers(const Fact &fact, const Stamp &access, const Kind *later) {
  const Kind &kind = access.kind;
  const bool is_same_target = fact.target() == kind.target;
  switch (fact.reach()) {
  case Reach::all: return true;
  case Reach::to_pe: return is_same_target;
  case Reach::sent: return is_same_target && is_part_of_put(kind);
  case Reach::single: // That an atomic has taken effect does not bring back what it fetched.
    return is_same_target && fact.tick() <= access.last_tick &&
           (kind.context == requests_context || kind.role != Role::buffer || !kind.writes);
  case Reach::fenced:
    return later && obeys_fences(kind) && obeys_fences(*later) && later->context == kind.context &&
           pe_of(later->thread) == pe_of(kind.thread);
  case Reach::pollable:
    // A program that polls a word may go on to write it or send it, but has no cause to get it.
    return is_same_target && kind.is_word && kind.role != Role::atomic && is_part_of_put(kind) &&
           (!later || later->role == Role::buffer ||
            (later->role == Role::remote && later->writes));
  }
  return false;
}

// What was fenced before a write has reached the same PE before it.
void learn_fenced(VectorClock &clock, const Access &access) {
  const Kind &kind = access.kind;
  if (!obeys_fences(kind) || kind.context == no_context)
    return;
  for (const Fact &fact : access.clock->facts())
    if (fact.reach() == Reach::fenced && fact.context() == kind.context &&
        pe_of(fact.thread()) == pe_of(kind.thread))
      clock.add({fact.thread(), kind.context, Reach::sent, kind.target, fact.tick()});
}

// Whoever knows of a tick knows all that its thread knew by then.
void learn_up_to(VectorClock &clock, const Access &access, Tick tick) {
  if (clock.latest_of(access.kind.thread) >= tick)
    return;
  clock.join(*access.clock);
  clock.add(Fact::issued(access.kind.thread, tick));
}

void learn_completion(VectorClock &clock, const Access &access) {
  const Kind &kind = access.kind;
  if (kind.is_deferred)
    clock.add({kind.thread, kind.context,
               access.tick == access.last_tick ? Reach::single : Reach::sent, kind.target,
               access.last_tick});
}

} // namespace

bool is_complete(const Stamp &access, const VectorClock &clock, const Kind *later) {
  const Kind &kind = access.kind;
  return std::ranges::any_of(
      clock.about(kind.thread, kind.is_deferred ? kind.context : no_context),
      [&](const Fact &fact) { return fact.tick() >= access.tick && covers(fact, access, later); });
}

Tick latest_known(const Access &access, ThreadId thread) {
  return thread == access.kind.thread ? access.last_tick : access.clock->latest_of(thread);
}

bool precedes(const Access &earlier, const Access &later) {
  if (!earlier.kind.is_deferred)
    return earlier.tick <= latest_known(later, earlier.kind.thread);
  const bool is_one_call = earlier.kind.thread == later.kind.thread && earlier.tick <= later.tick &&
                           later.tick <= earlier.last_tick;
  return is_one_call || is_complete(earlier, *later.clock, &later.kind);
}

void learn_issue(VectorClock &clock, const Access &access) {
  learn_up_to(clock, access, access.last_tick);
}

void learn_effect(VectorClock &clock, const Access &access) {
  // A triggered operation has learnt more since its issue.
  if (access.kind.is_deferred && !is_complete(access, clock))
    clock.join(*access.clock);
  learn_issue(clock, access);
  learn_fenced(clock, access);
  learn_completion(clock, access);
}

void assume_polled(VectorClock &clock, const Access &write) {
  const Kind &kind = write.kind;
  learn_up_to(clock, write, write.last_tick - 1);
  learn_fenced(clock, write);
  if (kind.role != Role::atomic)
    clock.add({kind.thread, kind.context, Reach::pollable, kind.target, write.last_tick});
  else if (!kind.is_word) // A signal, which stands for its data.
    learn_completion(clock, write);
}

} // namespace weft::diagnose::race
