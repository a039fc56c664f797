// Where a PE stands, which decides the interface or NIC that suits it.
#pragma once

#include "job/ip_address.hpp"
#include "job/job.hpp"
#include "job/resources.hpp"

#include <algorithm>

namespace weft::job {

struct Vantage {
  bool one_host = true;
  std::optional<IpAddress> way_out{}; // This host's end of the route to another, if it is known.
  cpu_set_t cpus = allowed_cpus();
  std::size_t local_rank = 0;
};

// Needs no exchange.
inline Vantage vantage_of(const Job &job) {
  Vantage vantage{.one_host = job.is_on_one_host()};
  vantage.local_rank = std::ranges::find(job.host_pes(), job.me()) - job.host_pes().begin();
  if (const auto pe = job.next_remote_pe())
    if (const auto host = job.host_of(*pe))
      vantage.way_out = source_address_for(*host);
  return vantage;
}

} // namespace weft::job
