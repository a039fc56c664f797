// Which providers and domains a job may use, best first.
#pragma once

#include "base/settings.hpp"
#include "fabric/library.hpp"
#include "job/topology.hpp"
#include "job/vantage.hpp"

#include <vector>

namespace weft::fabric {

// What fi_getinfo does not tell about a provider.
struct ProviderTraits {
  std::string_view name;
  bool uses_sockets = false;
  bool cpu_atomics = false; // It applies atomics with the CPU's, so neighbours may race with it.
  bool wakes = true;        // Its wait descriptor becomes ready for incoming transfers.
  bool crosses_hosts = true;
  bool adds_endpoints = true; // One may be opened while others are in use.
};

struct Candidate {
  Info info;
  ProviderTraits traits;

  std::string_view provider() const { return info->fabric_attr->prov_name; }
  std::string_view domain() const { return info->domain_attr->name; }
  std::optional<job::IpAddress> ip_address() const;
  std::optional<job::PciAddress> card() const;
};

// Throws, naming what there is, if the settings leave none.
std::vector<Candidate> find_candidates(const Settings &settings, const job::Vantage &vantage);

// Best first: by the settings, the provider, the route to other hosts, and then nearness.
void rank_candidates(std::vector<Candidate> &candidates, const Settings &settings,
                     const job::Vantage &vantage);

} // namespace weft::fabric
