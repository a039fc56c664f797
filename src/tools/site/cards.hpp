// The RDMA cards that the kernel knows, whether or not libfabric can use them.
#pragma once

#include <string>
#include <vector>

namespace weft::site {

struct Card {
  std::string name;
  bool is_down; // It has ports, and none is active.
};

// In order of name.
std::vector<Card> find_cards();

} // namespace weft::site
