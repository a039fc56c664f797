// Bruck's allgather, for any n and any block sizes: ceil(log2 n) rounds, (n - 1) m bytes in all.
// Before the round at distance d, a rank holds the d blocks from its own on, each in its final
// place.
#include "collectives/algorithms.hpp"

namespace weft::collectives {

void allgather_bruck(Group &group, const Blocks &blocks) {
  for (int distance = 1; distance < group.size(); distance *= 2) {
    const int ahead = group.after(distance);
    exchange_runs(group, blocks, std::min(distance, group.size() - distance),
                  group.before(distance), group.rank(), ahead, ahead, nullptr);
  }
}

} // namespace weft::collectives
