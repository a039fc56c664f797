#include "job/cards.hpp"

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

std::vector<Card> find_cards() {
  std::vector<Card> cards;
  for (const char *kind : {"/sys/class/infiniband", "/sys/class/cxi"})
    for (const path &card : entries_of(kind)) {
      const std::vector<path> ports = entries_of(card / "ports");
      cards.push_back({card.filename(), !ports.empty() && std::ranges::none_of(ports, is_active)});
    }
  std::ranges::sort(cards, {}, &Card::name);
  return cards;
}

std::optional<std::string> active_card() {
  for (const Card &card : find_cards())
    if (!card.is_down)
      return card.name;
  return std::nullopt;
}

} // namespace weft::job
