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

class Topology {
public:
  enum class Devices { skip, find }; // Finding them is the slow part.
  explicit Topology(Devices devices = Devices::skip);

  // The devices that are attached near any of these processors, or all of them if none is.
  std::vector<PciAddress> nearest(const std::vector<PciAddress> &devices,
                                  const cpu_set_t &cpus) const;

  // Counts of packages, NUMA nodes, cores and threads, and the caller's share of them.
  std::string describe() const;

private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology *)> topology_;
};

} // namespace weft::job
