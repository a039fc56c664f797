// This host's hardware, through hwloc.
#pragma once

#include <sched.h>

#include <memory>
#include <string>
#include <vector>

struct hwloc_topology;

namespace weft::job {

struct PciAddress {
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned function;

  bool operator==(const PciAddress &) const = default;
};

// The NUMA node and the last-level cache that hold all of a PE's processors, by hwloc's logical
// index. Each is -1 if no one does.
struct Locality {
  short numa_node = -1;
  short cache = -1;
};

// It loads the topology, unless the set is the whole host's.
Locality locality_of(const cpu_set_t &cpus);

class Topology {
public:
  enum class Devices { skip, find }; // Finding them is the slow part.
  explicit Topology(Devices devices = Devices::skip);

  // The devices that are attached near any of these processors, or all of them if none is.
  std::vector<PciAddress> nearest(const std::vector<PciAddress> &devices,
                                  const cpu_set_t &cpus) const;

  Locality locality_of(const cpu_set_t &cpus) const;

  // Counts of packages, NUMA nodes, cores and threads, and the caller's share of them.
  std::string describe() const;

private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology *)> topology_;
};

} // namespace weft::job
