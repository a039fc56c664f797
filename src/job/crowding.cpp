#include "job/crowding.hpp"

#include "job/resources.hpp"

#include <unistd.h>

#include <cmath>

namespace weft::job {
namespace {

constexpr const char *cpus_key = "weft.cpus";

int online_cpus() { return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)); }

// Then the host is oversubscribed whatever the PEs' sets, and they are not worth exchanging.
bool outnumbers_cpus(const Job &job) { return std::ssize(job.host_pes()) > online_cpus(); }

// A PE that is bound cannot tell from its own set how many processors the job has.
int cpus_of_job(const Job &job) {
  cpu_set_t cpus = allowed_cpus();
  for (const WorldPe pe : job.host_pes())
    if (pe != job.me() && CPU_COUNT(&cpus) < std::ssize(job.host_pes())) {
      const auto theirs = job.lookup<cpu_set_t>(pe, cpus_key);
      CPU_OR(&cpus, &cpus, &theirs);
    }
  return CPU_COUNT(&cpus);
}

} // namespace

void publish_cpus(Job &job) {
  if (!outnumbers_cpus(job))
    job.publish(cpus_key, bytes_of(allowed_cpus()));
}

int pes_per_processor(const Job &job) {
  const double cpus = outnumbers_cpus(job) ? online_cpus() : cpus_of_job(job);
  const double usable = std::min(cpus, read_group_limits().cpus.value_or(cpus));
  return static_cast<int>(std::ceil(static_cast<double>(job.host_pes().size()) / usable));
}

} // namespace weft::job
