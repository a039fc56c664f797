#include "fabric/ofi/providers.hpp"

#include "base/text.hpp"
#include "fabric/ofi/tuning.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <tuple>

namespace weft::fabric {
namespace {

// rxd loses atomic updates, crashes and hangs. efa-direct lets a PE be written to only by those
// whose addresses it has fetched, and its messages are shorter than it says in max_msg_size.
bool is_unusable(const fi_fabric_attr &fabric) {
  return std::string_view(fabric.prov_name).ends_with(";ofi_rxd") ||
         (fabric.name && std::string_view(fabric.name) == "efa-direct");
}

Info query(std::uint64_t capabilities, int local_mode) {
  const Info hints(library().dupinfo(nullptr));
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->op_flags = FI_DELIVERY_COMPLETE;
  hints->domain_attr->threading = FI_THREAD_SAFE;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode =
      local_mode | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;

  fi_info *list = nullptr;
  if (const int result =
          library().getinfo(library().usable_version(), nullptr, nullptr, 0, hints.get(), &list);
      result != -FI_ENODATA)
    check(result, "list libfabric's providers");
  return Info(list);
}

// Entries with atomics come first. Without them, the target applies each one.
//
// FI_MR_LOCAL is the last resort, since providers that are offered it adopt it, and efa then drops
// its registration cache. But without that cache, they would pin a buffer for every operation.
std::vector<Candidate> all_candidates() {
  std::array local_modes{0, FI_MR_LOCAL};
  if (!has_registration_cache())
    std::ranges::reverse(local_modes);

  std::vector<Candidate> candidates;
  for (const std::uint64_t wanted : {FI_MSG | FI_RMA | FI_ATOMIC, FI_MSG | FI_RMA})
    for (const int local_mode : local_modes) {
      const Info list = query(wanted, local_mode);
      for (const fi_info *info = list.get(); info; info = info->next)
        if ((info->domain_attr->mr_mode & FI_MR_LOCAL) == local_mode &&
            !is_unusable(*info->fabric_attr))
          candidates.push_back({Info(library().dupinfo(info)), traits_of(*info->fabric_attr)});
    }
  return candidates;
}

// Unless told otherwise, a job on one host is not reachable from others.
bool is_on_wrong_network(const Candidate &candidate, bool one_host) {
  const auto address = candidate.ip_address();
  return candidate.traits.uses_sockets && address && address->is_loopback() != one_host;
}

// net and sockets do not read these, so a site that sets them gets tcp.
bool ignores_users_network(const Candidate &candidate) {
  return candidate.traits.uses_sockets && !names({"tcp"}, candidate.provider()) &&
         std::ranges::any_of(
             std::array{"FI_TCP_IFACE", "FI_TCP_PORT_LOW_RANGE", "FI_TCP_PORT_HIGH_RANGE"},
             [](const char *name) { return environment_variable(name).has_value(); });
}

// Over sockets, any atomics are the CPU's. net lists them among its capabilities, but has none.
bool lacks_atomics(const Candidate &candidate) {
  return candidate.traits.uses_sockets && !candidate.traits.cpu_atomics;
}

enum class Reach { routed, unknown, link_down };

Reach reach(const Candidate &candidate, const job::Vantage &vantage) {
  const auto address = candidate.ip_address();
  if (address && vantage.way_out && address->text() == vantage.way_out->text())
    return Reach::routed;
  const fid_nic *nic = candidate.info->nic;
  return nic && nic->link_attr && nic->link_attr->state == FI_LINK_DOWN ? Reach::link_down
                                                                        : Reach::unknown;
}

// The PEs of a job must use one version of IP, and a link-local address is of little use elsewhere.
enum class AddressKind { usual, version_6, link_local };

AddressKind address_kind(const Candidate &candidate) {
  const auto address = candidate.ip_address();
  if (!address || address->family() == AF_INET)
    return AddressKind::usual;
  return address->is_link_local() ? AddressKind::link_local : AddressKind::version_6;
}

// Of equally good candidates, puts first those on a NIC near this PE. A host's PEs take turns.
void prefer_near_nic(std::span<Candidate> equals, const job::Vantage &vantage) {
  std::vector<job::PciAddress> nics;
  for (const Candidate &candidate : equals)
    if (const auto nic = candidate.nic(); nic && std::ranges::count(nics, *nic) == 0)
      nics.push_back(*nic);
  if (nics.size() < 2)
    return;
  const job::Topology topology(job::Topology::Devices::find);
  const auto near = topology.nearest(nics, vantage.cpus);
  std::stable_partition(equals.begin(), equals.end(), [&](const Candidate &candidate) {
    return candidate.nic() == near[vantage.local_rank % near.size()];
  });
}

// The place of a name in a priority list.
std::size_t priority(const std::vector<std::string> &list, std::string_view name) {
  const auto matches = [&](const std::string &item) {
    const std::string pattern = join(split(item, ';'), ";");
    return std::ranges::any_of(std::array{name, name.substr(0, name.find(';'))}, [&](auto form) {
      return fnmatch(pattern.c_str(), std::string(form).c_str(), FNM_CASEFOLD) == 0;
    });
  };
  return std::ranges::find_if(list, matches) - list.begin();
}

// Drops the candidates that a setting does not name, or explains why that leaves none.
void keep_named(std::vector<Candidate> &candidates, const char *setting,
                const std::vector<std::string> &list, std::string_view (Candidate::*name)() const) {
  if (list.empty())
    return;
  std::vector<std::string> usable;
  for (const Candidate &candidate : candidates)
    if (std::ranges::count(usable, (candidate.*name)()) == 0)
      usable.emplace_back((candidate.*name)());
  std::erase_if(candidates,
                [&](const Candidate &candidate) { return !names(list, (candidate.*name)()); });
  if (candidates.empty())
    throw Error("{} is \"{}\", but what Weft can use here is: {}", setting, join(list, ","),
                usable.empty() ? "nothing" : join(usable, ", "));
}

bool tcp_uses_bbr() {
  std::string algorithm;
  std::ifstream("/proc/sys/net/ipv4/tcp_congestion_control") >> algorithm;
  return algorithm.starts_with("bbr");
}

} // namespace

ProviderTraits traits_of(const fi_fabric_attr &fabric) {
  const auto *known = std::ranges::find(known_providers, fabric.prov_name, &ProviderTraits::name);
  ProviderTraits traits = known == std::end(known_providers) ? ProviderTraits{} : *known;
  // With no NIC, psm3 takes any Ethernet interface. Then it is no match for tcp, so it goes
  // unranked. It names such fabrics "TCP-..." or "UDP-...", perhaps after "autoselect".
  if (const std::string_view name = fabric.name ? fabric.name : "";
      traits.name == "psm3" && (name.find("TCP-") != name.npos || name.find("UDP-") != name.npos)) {
    traits.name = {};
    traits.uses_sockets = true;
  }
  // In libfabric 1.18.0, tcp still has net's fi_trywait, which never clears the descriptor.
  if (fabric.prov_version == FI_VERSION(118, 0)) {
    traits.needs_wait_set |= traits.name == "tcp";
    traits.wakes &= traits.name != "tcp;ofi_rxm";
  }
  traits.is_paced = traits.uses_sockets && tcp_uses_bbr();
  return traits;
}

std::optional<job::IpAddress> Candidate::ip_address() const {
  const std::uint32_t format = info->addr_format;
  if (format != FI_SOCKADDR && format != FI_SOCKADDR_IN && format != FI_SOCKADDR_IN6)
    return std::nullopt;
  return job::IpAddress::from(static_cast<const sockaddr *>(info->src_addr));
}

std::optional<job::PciAddress> Candidate::nic() const {
  const fi_bus_attr *bus = info->nic ? info->nic->bus_attr : nullptr;
  if (!bus || bus->bus_type != FI_BUS_PCI)
    return std::nullopt;
  const fi_pci_attr &pci = bus->attr.pci;
  return job::PciAddress{pci.domain_id, pci.bus_id, pci.device_id, pci.function_id};
}

bool names(const std::vector<std::string> &list, std::string_view name) {
  return priority(list, name) < list.size();
}

std::vector<Candidate> find_candidates(const Settings &settings, const job::Vantage &vantage) {
  const bool one_host = vantage.one_host;
  std::vector<Candidate> candidates = all_candidates();
  std::erase_if(candidates, [&](const Candidate &candidate) {
    return (!one_host && !candidate.traits.crosses_hosts) ||
           (settings.ofi_providers.empty() &&
            (candidate.traits.name.empty() || ignores_users_network(candidate)));
  });
  keep_named(candidates, "SHMEM_OFI_PROVIDER", settings.ofi_providers, &Candidate::provider);
  keep_named(candidates, "SHMEM_OFI_DOMAIN", settings.ofi_domains, &Candidate::domain);

  if (settings.ofi_domains.empty())
    std::erase_if(candidates, [&](const Candidate &candidate) {
      return is_on_wrong_network(candidate, one_host);
    });
  if (candidates.empty())
    throw Error("libfabric has no provider that can join this job's PEs{}; see oshinfo",
                one_host ? " (is the loopback interface up?)" : "");

  rank_candidates(candidates, settings, vantage);
  return candidates;
}

void rank_candidates(std::vector<Candidate> &candidates, const Settings &settings,
                     const job::Vantage &vantage) {
  const auto rank = [&](const Candidate &candidate) {
    return std::tuple(
        priority(settings.ofi_providers, candidate.provider()),
        priority(settings.ofi_domains, candidate.domain()),
        settings.ofi_atomics == AtomicsMode::nic && lacks_atomics(candidate),
        std::ranges::find(known_providers, candidate.traits.name, &ProviderTraits::name),
        reach(candidate, vantage), address_kind(candidate));
  };
  std::ranges::stable_sort(candidates, {}, rank);

  // A host's Ethernet interfaces are most often on different networks, so PEs do not take turns.
  if (candidates.empty() || candidates.front().traits.uses_sockets)
    return;
  const auto best = std::ranges::count(candidates, rank(candidates.front()), rank);
  prefer_near_nic(std::span(candidates).first(best), vantage);
}

} // namespace weft::fabric
