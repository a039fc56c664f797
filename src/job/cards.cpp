#include "job/cards.hpp"

#include <algorithm>
#include <fstream>

namespace weft::job {
namespace {

// Empty if there is no such folder.
std::filesystem::directory_iterator entries_of(const std::filesystem::path &folder) {
  std::error_code ignored;
  return {folder, ignored};
}

bool is_active(const std::filesystem::directory_entry &port) {
  std::string state;
  std::getline(std::ifstream(port.path() / "state"), state);
  return state.ends_with(" ACTIVE");
}

} // namespace

std::vector<std::string> active_cards(const std::filesystem::path &classes) {
  std::vector<std::string> names;
  for (const auto &device : entries_of(classes / "infiniband"))
    if (std::ranges::any_of(entries_of(device.path() / "ports"), is_active))
      names.push_back(device.path().filename());
  for (const auto &device : entries_of(classes / "cxi"))
    names.push_back(device.path().filename());
  std::ranges::sort(names);
  return names;
}

} // namespace weft::job
