#include "job/resources.hpp"

#include "base/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace weft::job {
namespace {

using std::filesystem::path;

// The nth number in a file. "max", -1 and a missing file all mean that there is no limit.
std::optional<double> read_limit(const path &file, int position = 1) {
  std::ifstream stream(file);
  double value = 0;
  while (position-- > 0)
    stream >> value;
  return stream && value > 0 ? std::optional(value) : std::nullopt;
}

// The sum of these names' numbers, in a file whose lines each begin with a name and a number.
double sum_of(const path &file, std::initializer_list<std::string_view> names) {
  std::ifstream stream(file);
  double sum = 0, value = 0;
  for (std::string name, rest; stream >> name >> value; std::getline(stream, rest))
    sum += std::ranges::count(names, name) > 0 ? value : 0;
  return sum;
}

template <class T>
void tighten(std::optional<T> &limit, double value) {
  limit = std::min(limit.value_or(static_cast<T>(value)), static_cast<T>(value));
}

void apply_group(GroupLimits &limits, const path &group) {
  for (const char *name : {"memory.max", "memory.limit_in_bytes"})
    if (const auto bytes = read_limit(group / name)) {
      tighten(limits.memory, *bytes);
      const path use = group / "memory.stat";
      const double used = std::max(sum_of(use, {"anon", "shmem"}),             // Version 2.
                                   sum_of(use, {"total_rss", "total_shmem"})); // Version 1.
      tighten(limits.unused_memory, std::max(*bytes - used, 0.0));
    }
  if (const auto quota = read_limit(group / "cpu.max"))
    tighten(limits.cpus, *quota / read_limit(group / "cpu.max", 2).value_or(1));
  if (const auto quota = read_limit(group / "cpu.cfs_quota_us"))
    tighten(limits.cpus, *quota / read_limit(group / "cpu.cfs_period_us").value_or(1));
}

} // namespace

GroupLimits read_group_limits(const path &membership, const path &root) {
  GroupLimits limits;
  std::ifstream lines(membership);
  // Each line is "id:controllers:path". Version 2 has one, with no controllers.
  for (std::string id, controllers, name; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, name);) {
    const auto has = [&](const char *one) {
      return std::ranges::count(split(controllers, ','), one);
    };
    if (!controllers.empty() && !has("memory") && !has("cpu"))
      continue;
    path group = root / controllers;
    apply_group(limits, group);
    for (const path &step : path(name).relative_path())
      apply_group(limits, group /= step);
  }
  return limits;
}

std::size_t usable_memory(const GroupLimits &limits) {
  const std::size_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(physical, limits.memory.value_or(physical));
}

std::size_t available_memory(const GroupLimits &limits) {
  const auto on_host = static_cast<std::size_t>(sum_of("/proc/meminfo", {"MemAvailable:"}) * 1024);
  return std::min(on_host, limits.unused_memory.value_or(on_host));
}

cpu_set_t allowed_cpus() {
  cpu_set_t cpus;
  // The call fails only on a machine with more processors than the set has bits.
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    std::fill_n(reinterpret_cast<unsigned char *>(&cpus), sizeof cpus, 0xff);
  return cpus;
}

} // namespace weft::job
