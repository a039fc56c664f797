// Reduce-scatter, then allgather, for long vectors and any n: 2 ceil(log2 n) rounds, and
// 2 m (n - 1) / n bytes in all. The first half is Bruck's allgather run backwards: after the round
// at distance d, a rank answers for the d blocks from its own on. Each element is finished by one
// rank, so all get the same bits.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

#include <bit>
#include <utility>

namespace weft::collectives {

namespace {

// The first round can send from the source, and receive where the result belongs. That spares it a
// copy of the whole vector, and a buffer.
void first_round(Group &group, const Blocks &blocks, Bytes source, int distance,
                 const Reduction &reduction) {
  const int n = group.size();
  const int count = n - distance;
  exchange_runs(group, blocks, count, group.after(distance), group.after(distance),
                group.before(distance), group.rank(), nullptr, source.data());
  for (int ahead = 0; ahead < distance; ++ahead) {
    const MutableBytes block = blocks.of(group.after(ahead), n);
    const Bytes own = source.subspan(block.data() - blocks.buffer.data(), block.size());
    ahead < count ? reduction(block, own.data(), block.data()) : node::copy(block.data(), own);
  }
}

} // namespace

void reduce_blocks(Group &group, const Blocks &blocks, Bytes source, const Reduction &reduction) {
  const MutableBytes data = blocks.buffer;
  auto distance = static_cast<int>(std::bit_floor<unsigned>(group.size() - 1));
  if (distance == 0)
    return node::copy(data.data(), source);
  if (source.data() != data.data())
    first_round(group, blocks, source, std::exchange(distance, distance / 2), reduction);
  for (; distance > 0; distance /= 2) {
    const int ahead = group.after(distance);
    exchange_runs(group, blocks, std::min(distance, group.size() - distance), ahead, ahead,
                  group.before(distance), group.rank(), &reduction);
  }
}

void reduce_scatter_gather(Group &group, MutableBytes dest, Bytes source,
                           const Reduction &reduction) {
  const Blocks blocks{dest, {}, reduction.element_size};
  reduce_blocks(group, blocks, source, reduction);
  allgather_bruck(group, blocks, blocks.of(group.rank(), group.size()));
}

} // namespace weft::collectives
