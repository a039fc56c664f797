// The memory and processors that this process may use, with a container's limits applied.
#pragma once

#include <sched.h>

#include <cstddef>
#include <filesystem>
#include <optional>

namespace weft::job {

// The tightest limits of a process's control groups and their ancestors, in version 1 or 2.
struct GroupLimits {
  std::optional<std::size_t> memory;
  std::optional<double> cpus;
  std::optional<std::size_t> unused_memory =
      {}; // What is left of a limit. Cached files do not count.
};
GroupLimits read_group_limits(const std::filesystem::path &membership = "/proc/self/cgroup",
                              const std::filesystem::path &root = "/sys/fs/cgroup");

std::size_t usable_memory(const GroupLimits &limits);
// How much of that could be allocated now.
std::size_t available_memory(const GroupLimits &limits);

cpu_set_t allowed_cpus();

} // namespace weft::job
