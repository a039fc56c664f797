// How a group's ranks lie on hosts, as one of them sees it.
#pragma once

#include "job/topology.hpp"
#include "p2p/transfer.hpp"

#include <functional>
#include <vector>

namespace weft::collectives {

enum class Level {
  host,    // All share memory.
  network, // No two do.
  both,
};

struct Shape {
  Shape() = default;

  // Ranks share a host if `host_of` gives them the same number.
  Shape(int rank, int size, const std::function<int(int rank)> &host_of,
        const std::function<job::Locality(int rank)> &locality_of = {});

  Level level = Level::network;

  // A tree over this host's ranks, by their index among them, with the first at its root. Ranks
  // that share a cache form subtrees, which join within each NUMA node, and those across the host.
  int parent = p2p::nobody;
  std::vector<int> children; // The nearest first.

  // Only at Level::both:
  std::vector<int> neighbours; // The ranks of this host, ascending. The first is its leader.
  std::vector<int> leaders;    // Ascending.
  int own_index = 0;           // In `neighbours`.
  int own_host = 0;            // In `leaders`.
  bool hosts_are_runs = true;  // Each host's ranks are consecutive.
  bool hosts_are_equal = true; // Each has as many.
};

} // namespace weft::collectives
