#include "job/crowding.hpp"

#include "job/resources.hpp"

#include <unistd.h>

namespace weft::job {
namespace {

constexpr const char *cpus_key = "weft.cpus";

} // namespace

void publish_cpus(Job &job) { job.publish(cpus_key, bytes_of(allowed_cpus())); }

bool is_oversubscribed(const Job &job) {
  const auto pes = static_cast<int>(job.host_pes().size());
  if (pes > sysconf(_SC_NPROCESSORS_ONLN) || pes > read_group_limits().cpus.value_or(pes))
    return true;

  // A PE that is bound cannot tell from its own set how many processors the job has.
  cpu_set_t cpus = allowed_cpus();
  for (const WorldPe pe : job.host_pes())
    if (pe != job.me() && CPU_COUNT(&cpus) < pes) {
      const auto theirs = job.lookup<cpu_set_t>(pe, cpus_key);
      CPU_OR(&cpus, &cpus, &theirs);
    }
  return CPU_COUNT(&cpus) < pes;
}

} // namespace weft::job
