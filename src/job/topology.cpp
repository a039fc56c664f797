#include "job/topology.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "job/resources.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <algorithm>

namespace weft::job {

Topology::Topology(Devices devices) : topology_(nullptr, hwloc_topology_destroy) {
  hwloc_topology_t created = nullptr;
  check_system(hwloc_topology_init(&created), "start hwloc");
  topology_.reset(created);
  if (devices == Devices::find)
    check_system(
        hwloc_topology_set_type_filter(created, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL),
        "ask hwloc for devices");
  check_system(hwloc_topology_load(created), "read this host's topology");
}

std::vector<PciAddress> Topology::nearest(const std::vector<PciAddress> &devices,
                                          const cpu_set_t &cpus) const {
  const auto is_near = [&](const PciAddress &at) {
    hwloc_obj_t device =
        hwloc_get_pcidev_by_busid(topology_.get(), at.domain, at.bus, at.device, at.function);
    if (!device)
      return false;
    cpu_set_t shared;
    hwloc_cpuset_to_glibc_sched_affinity(
        topology_.get(), hwloc_get_non_io_ancestor_obj(topology_.get(), device)->cpuset, &shared,
        sizeof shared);
    CPU_AND(&shared, &shared, &cpus);
    return CPU_COUNT(&shared) > 0;
  };
  std::vector<PciAddress> near;
  std::ranges::copy_if(devices, std::back_inserter(near), is_near);
  return near.empty() ? devices : near;
}

std::string Topology::describe() const {
  const auto count = [&](hwloc_obj_type_t type) {
    return hwloc_get_nbobjs_by_type(topology_.get(), type);
  };
  const cpu_set_t allowed = allowed_cpus();
  return fmt::format("  packages: {}\n  NUMA nodes: {}\n  cores: {}\n"
                     "  hardware threads: {} ({} allowed)\n  usable memory: {}\n",
                     count(HWLOC_OBJ_PACKAGE), count(HWLOC_OBJ_NUMANODE), count(HWLOC_OBJ_CORE),
                     count(HWLOC_OBJ_PU), CPU_COUNT(&allowed),
                     format_size(usable_memory(read_group_limits())));
}

} // namespace weft::job
