#include "job/topology.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "job/resources.hpp"

#include <hwloc.h>

namespace weft::job {

Topology::Topology() : topology_(nullptr, hwloc_topology_destroy) {
  hwloc_topology_t created = nullptr;
  check_system(hwloc_topology_init(&created), "start hwloc");
  topology_.reset(created);
  check_system(hwloc_topology_load(created), "read this host's topology");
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
