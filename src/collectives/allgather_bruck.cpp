// Bruck's allgather, for any n and any block sizes: ceil(log2 n) rounds, (n - 1) m bytes in all. A
// round is two messages where its run of blocks wraps around.
// Before the round at distance d, a rank holds the d blocks from its own on, each in its final
// place.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void allgather_bruck(Group &group, const Blocks &dest, Bytes source) {
  node::copy(dest.of(group.rank(), group.size()).data(), source);
  for (int distance = 1; distance < group.size(); distance *= 2) {
    const int ahead = group.after(distance);
    exchange_runs(group, dest, std::min(distance, group.size() - distance), group.before(distance),
                  group.rank(), ahead, ahead, nullptr);
  }
}

} // namespace weft::collectives
