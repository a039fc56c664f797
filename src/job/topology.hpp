// This host's hardware, through hwloc.
#pragma once

#include <memory>
#include <string>

struct hwloc_topology;

namespace weft::job {

class Topology {
public:
  Topology();

  // Counts of packages, NUMA nodes, cores and threads, and the caller's share of them.
  std::string describe() const;

private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology *)> topology_;
};

} // namespace weft::job
