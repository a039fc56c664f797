// The RDMA NICs that the kernel knows, whether or not libfabric can use them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::job {

struct Nic {
  std::string name;
  bool is_down; // It has ports, and none is active.
};

// In order of name.
std::vector<Nic> find_nics();

// The first that is not down.
std::optional<std::string> active_nic();

} // namespace weft::job
