#include "fabric/ofi/tuning.hpp"

#include "fabric/ofi/protocol.hpp"
#include "fabric/ofi/providers.hpp"
#include "job/nics.hpp"

#include <sys/utsname.h>

#include <cstdlib>
#include <cstring>

namespace weft::fabric {
namespace {

std::vector<std::string> &defaults() {
  static auto &assignments = *new std::vector<std::string>;
  return assignments;
}

void set_default(const char *name, const auto &value) {
  defaults().push_back(fmt::format("{}={}", name, value));
}

// As libfabric reads it.
std::size_t size_variable(const char *name, std::size_t when_unset) {
  const char *text = std::getenv(name);
  return text ? std::strtoul(text, nullptr, 0) : when_unset;
}

// Until then, rxm over TCP could receive a message larger than its buffers straight into Weft's.
bool has_eager_limit() { return library().version() < FI_VERSION(1, 20); }

bool may_use_nic(const Settings &settings) {
  if (settings.ofi_providers.empty())
    return job::active_nic().has_value();
  return names(settings.ofi_providers, "verbs;ofi_rxm") || names(settings.ofi_providers, "cxi");
}

// rxm's own sizes suit a NIC, and over TCP cost 85 MB or more for each endpoint.
void shrink_rxm_for_tcp() {
  set_default("FI_OFI_RXM_MSG_RX_SIZE", 128);
  if (has_eager_limit()) {
    set_default("FI_OFI_RXM_BUFFER_SIZE", 4_KiB);
    set_default("FI_OFI_RXM_EAGER_LIMIT", bounce_size);
  }
}

// rxm's completion queue has 256 entries for each peer, and a NIC's must never overflow. A PE's
// main endpoint can fill one such share, and its private contexts together another. No NIC has
// queues beyond 2^22 entries. Over TCP a full queue spills into a list, so it may stay small.
int universe_size(int job_size, bool is_for_nic) {
  return std::clamp(2 * job_size, 16, is_for_nic ? (1 << 22) / 256 - 1 : 1024);
}

// psm3 and opx keep jobs apart by a UUID.
void name_job(std::string_view job) {
  const auto half = [&](int which) {
    return std::hash<std::string>{}(fmt::format("{}{}", which, job));
  };
  std::string uuid = fmt::format("{:016x}{:016x}", half(0), half(1));
  set_default("FI_OPX_UUID", uuid);
  for (const int dash : {8, 13, 18, 23})
    uuid.insert(uuid.begin() + dash, '-');
  set_default("FI_PSM3_UUID", uuid);
}

// Before Linux 5.13 a fork makes a provider's pinned pages copy-on-write, and the parent's next
// store parts it from the NIC. libibverbs can keep them out of the child instead, and efa aborts
// at a fork unless it does. efa also aborts if asked for both that and huge pages.
void make_fork_safe() {
  if (std::getenv("FI_EFA_USE_HUGE_PAGE") || std::getenv("RDMAV_HUGEPAGES_SAFE"))
    return;
  set_default("FI_EFA_FORK_SAFE", 1);
  if (utsname system{}; uname(&system) == 0 && strverscmp(system.release, "5.13") < 0)
    set_default("RDMAV_FORK_SAFE", 1);
}

} // namespace

void tune_providers(const Settings &settings, std::string_view job, int job_size) {
  if (library().has_other_users)
    return;
  const bool is_for_nic = may_use_nic(settings);
  if (!is_for_nic)
    shrink_rxm_for_tcp();
  set_default("FI_UNIVERSE_SIZE", universe_size(job_size, is_for_nic));
  // In microseconds. A first message to a PE would otherwise wait 10 ms for its connection.
  set_default("FI_OFI_RXM_CM_PROGRESS_INTERVAL", 500);
  // rxm looks each local buffer up in the registration cache, and pins afresh one that is not
  // there. By default the cache holds half of a processor's share of memory, in 1,024 regions.
  set_default("FI_MR_CACHE_MAX_SIZE", PTRDIFF_MAX);
  set_default("FI_MR_CACHE_MAX_COUNT", 65536);
  // With matching in hardware only, cxi aborts when many PEs' messages use up the NIC's list.
  set_default("FI_CXI_RX_MATCH_MODE", "hybrid");
  // In seconds. psm3 aborts when a peer, perhaps stopped in a debugger, is slow to accept.
  set_default("FI_PSM3_CONN_TIMEOUT", 86400);
  set_default("PSM3_NO_CPUAFFINITY", 1); // It would bind the thread that opens an endpoint.
  name_job(job);
  make_fork_safe();
}

ProviderScope::ProviderScope() : variables_(defaults()) {}

std::size_t rxm_buffer_size() { return size_variable("FI_OFI_RXM_BUFFER_SIZE", 16_KiB); }

std::size_t rxm_eager_limit(bool is_over_tcp) {
  const bool applies = is_over_tcp && has_eager_limit();
  return std::max(rxm_buffer_size(), applies ? size_variable("FI_OFI_RXM_EAGER_LIMIT", 0) : 0);
}

bool has_registration_cache() {
  return size_variable("FI_MR_CACHE_MAX_COUNT", 1) > 0 &&
         environment_variable("FI_MR_CACHE_MONITOR") != "disabled";
}

} // namespace weft::fabric
