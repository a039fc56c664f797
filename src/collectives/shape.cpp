#include "collectives/shape.hpp"

#include <algorithm>
#include <unordered_map>

namespace weft::collectives {

Shape::Shape(int rank, int size, const std::function<int(int rank)> &host_of) {
  const int here = host_of(rank);
  std::unordered_map<int, int> counts;
  for (int other = 0; other < size; ++other) {
    const int host = host_of(other);
    if (counts[host]++ == 0)
      leaders.push_back(other);
    else if (host != host_of(other - 1))
      hosts_are_runs = false;
    if (host == here)
      neighbours.push_back(other);
  }
  if (leaders.size() == 1 || std::ssize(leaders) == size) {
    const Level flat = leaders.size() == 1 ? Level::host : Level::network;
    *this = {};
    level = flat;
    return;
  }
  level = Level::both;
  own_index = static_cast<int>(std::ranges::find(neighbours, rank) - neighbours.begin());
  own_host = static_cast<int>(std::ranges::find(leaders, neighbours.front()) - leaders.begin());
  hosts_are_equal = std::ranges::all_of(
      counts, [&](const auto &entry) { return entry.second == std::ssize(neighbours); });
}

} // namespace weft::collectives
