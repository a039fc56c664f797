// Reduce-scatter, then allgather, for long vectors and any n: 2 ceil(log2 n) rounds, and
// 2 m (n - 1) / n bytes in all. The first half is Bruck's allgather run backwards: after the round
// at distance d, a rank answers for the d blocks from its own on. Each element is finished by one
// rank, so all get the same bits.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

#include <bit>

namespace weft::collectives {

void reduce_scatter_gather(Group &group, MutableBytes data, Bytes source,
                           const Reduction &reduction) {
  node::copy(data.data(), source);
  const Blocks blocks{data, {}, reduction.element_size};
  for (auto distance = static_cast<int>(std::bit_floor<unsigned>(group.size() - 1)); distance > 0;
       distance /= 2) {
    const int ahead = group.after(distance);
    exchange_runs(group, blocks, std::min(distance, group.size() - distance), ahead, ahead,
                  group.before(distance), group.rank(), &reduction);
  }
  allgather_bruck(group, blocks, blocks.of(group.rank(), group.size()));
}

} // namespace weft::collectives
