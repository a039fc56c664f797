// The RDMA cards that the kernel knows, whether or not libfabric can use them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::job {

struct Card {
  std::string name;
  bool is_down; // It has ports, and none is active.
};

// In order of name.
std::vector<Card> find_cards();

// The first that is not down.
std::optional<std::string> active_card();

} // namespace weft::job
