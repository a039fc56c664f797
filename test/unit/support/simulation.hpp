// Runs a collective on simulated ranks, which take turns on one thread. A send waits for its
// receive, so an algorithm that relies on buffering deadlocks here, and is reported.
#pragma once

#include "collectives/table.hpp"

#include <functional>

namespace weft::collectives {

struct Cost {
  int rounds = 0;                // The longest chain of messages that wait for each other.
  std::size_t bytes = 0;         // The most that any rank sent.
  std::size_t between_hosts = 0; // These three count messages, in all.
  std::size_t between_caches = 0;
  std::size_t between_numa_nodes = 0;
};

struct Simulation {
  int size;
  std::function<int(int rank)> host_of = [](int rank) { return rank; };
  const Overrides *overrides = nullptr;
  int private_rank = p2p::nobody; // Its buffers cannot be viewed.
  std::function<job::Locality(int rank)> locality_of = {};

  // Fails the test on a deadlock, or on a message whose two ends differ in size.
  Cost run(const std::function<void(Group &)> &program) const;
};

} // namespace weft::collectives
