#include "collectives/shape.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace weft::collectives {

namespace {

constexpr std::size_t fan_in = 8;

void grow_tree(Shape &shape, const std::function<job::Locality(int rank)> &locality_of) {
  std::vector<int> roots(shape.neighbours.size());
  std::iota(roots.begin(), roots.end(), 0);
  for (const int height : {0, 1, 2}) {
    std::map<std::pair<int, int>, std::vector<int>> groups;
    for (const int index : std::exchange(roots, {})) {
      const auto [node, cache] =
          locality_of ? locality_of(shape.neighbours[index]) : job::Locality{};
      groups[{height < 2 ? node : 0, height < 1 ? cache : 0}].push_back(index);
    }
    for (const auto &[place, group] : groups) {
      roots.push_back(group.front());
      for (std::size_t at = 1; at < group.size(); ++at)
        if (const int above = group[(at - 1) / fan_in]; group[at] == shape.own_index)
          shape.parent = above;
        else if (above == shape.own_index)
          shape.children.push_back(group[at]);
    }
    std::ranges::sort(roots);
  }
}

} // namespace

Shape::Shape(int rank, int size, const std::function<int(int rank)> &host_of,
             const std::function<job::Locality(int rank)> &locality_of) {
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
  own_index = static_cast<int>(std::ranges::find(neighbours, rank) - neighbours.begin());
  grow_tree(*this, locality_of);
  if (leaders.size() == 1 || std::ssize(leaders) == size) {
    level = leaders.size() == 1 ? Level::host : Level::network;
    neighbours = std::vector<int>();
    leaders = std::vector<int>();
    return;
  }

  level = Level::both;
  own_host = static_cast<int>(std::ranges::find(leaders, neighbours.front()) - leaders.begin());
  hosts_are_equal = std::ranges::all_of(
      counts, [&](const auto &entry) { return entry.second == std::ssize(neighbours); });
}

} // namespace weft::collectives
