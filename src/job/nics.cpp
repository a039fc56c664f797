#include "job/nics.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace weft::job {
namespace {

using std::filesystem::path;

// A folder that is missing is empty.
std::vector<path> entries_of(const path &folder) {
  std::error_code ignored;
  return {std::filesystem::directory_iterator(folder, ignored), {}};
}

// The file reads "4: ACTIVE", "1: DOWN", or "2: INIT" while there is no subnet manager.
bool is_active(const path &port) {
  std::string number, state;
  std::ifstream(port / "state") >> number >> state;
  return state == "ACTIVE";
}

} // namespace

std::vector<Nic> find_nics() {
  std::vector<Nic> nics;
  for (const char *kind : {"/sys/class/infiniband", "/sys/class/cxi"})
    for (const path &nic : entries_of(kind)) {
      const std::vector<path> ports = entries_of(nic / "ports");
      nics.push_back({nic.filename(), !ports.empty() && std::ranges::none_of(ports, is_active)});
    }
  std::ranges::sort(nics, {}, &Nic::name);
  return nics;
}

std::optional<std::string> active_nic() {
  for (const Nic &nic : find_nics())
    if (!nic.is_down)
      return nic.name;
  return std::nullopt;
}

} // namespace weft::job
