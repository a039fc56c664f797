#pragma once

#include "base/settings.hpp"
#include "base/types.hpp"

#include <algorithm>
#include <vector>

namespace weft::job {

// The PEs that share memory with `me`, itself included, in ascending order: its host's PEs, less
// those that the settings put on the far side of libfabric.
inline std::vector<WorldPe> neighbourhood(WorldPe me, const std::vector<WorldPe> &host_pes,
                                          const Settings &settings) {
  if (settings.transport == TransportChoice::ofi)
    return {me};

  const auto virtual_host = [&](std::size_t index) {
    return index * settings.virtual_hosts / host_pes.size();
  };
  const std::size_t mine = virtual_host(std::ranges::find(host_pes, me) - host_pes.begin());
  std::vector<WorldPe> neighbours;
  for (std::size_t index = 0; index < host_pes.size(); ++index)
    if (virtual_host(index) == mine)
      neighbours.push_back(host_pes[index]);
  return neighbours;
}

} // namespace weft::job
