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

template <class T>
void tighten(std::optional<T> &limit, double value) {
  limit = std::min(limit.value_or(static_cast<T>(value)), static_cast<T>(value));
}

void apply_group(GroupLimits &limits, const path &group) {
  for (const char *name : {"memory.max", "memory.limit_in_bytes"})
    if (const auto bytes = read_limit(group / name))
      tighten(limits.memory, *bytes);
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

cpu_set_t allowed_cpus() {
  cpu_set_t cpus;
  // The call fails only on a machine with more processors than the set has bits.
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    std::fill_n(reinterpret_cast<unsigned char *>(&cpus), sizeof cpus, 0xff);
  return cpus;
}

} // namespace weft::job
