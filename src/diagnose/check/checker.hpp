// Checking mode: its parts, its warnings, and the checks of a single operation's arguments.
#pragma once

#include "diagnose/check/findings.hpp"
#include "diagnose/check/held_locks.hpp"
#include "diagnose/check/late_network.hpp"
#include "diagnose/check/thread_rules.hpp"

namespace weft::diagnose {

class Checker {
public:
  Checker(Objects &objects, std::uint64_t seed, progress::Thread &thread, SideChannel &channel,
          bool warns)
      : objects(objects), locks(objects), network(seed, thread), findings(channel), warns(warns) {}

  void examine(const weft_context &context, const rma::Operation &op) const;

  // For what is read or changed atomically: the variables of atomics, signals, waits and locks.
  void examine_words(Routine routine, rma::Argument words, std::size_t size,
                     std::size_t count = 1) const;

  Objects &objects;
  HeldLocks locks;
  ThreadRules threads;
  LateNetwork network;
  Findings findings;
  const bool warns;
};

// Reports a use that Weft tolerates and the specification does not. Each comes once for
// its line in the whole job, so this may wait for PE 0.
void warn(Routine routine, std::string_view text);
void warn_at(Site site, Routine routine, std::string_view text);

} // namespace weft::diagnose
