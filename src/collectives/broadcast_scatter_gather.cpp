// Van de Geijn's broadcast, for long messages: a binomial scatter, then Bruck's allgather.
// 2 ceil(log2 n) rounds, and 2 m (n - 1) / n bytes. Block i goes first to rank i places after the
// root; the root takes no blocks in the second half, since its buffer may be a constant.
#include "collectives/algorithms.hpp"

#include <bit>

namespace weft::collectives {

void broadcast_scatter_gather(Group &group, MutableBytes dest, Bytes source, int root) {
  const int n = group.size();
  const int position = group.before(root);
  const Blocks blocks{
      position == 0 ? MutableBytes(const_cast<std::byte *>(source.data()), source.size()) : dest,
      {}};
  const auto run = [&](int first, int count) {
    return blocks.range(first, std::min(first + count, n), n);
  };

  const int subtree =
      position == 0 ? static_cast<int>(std::bit_ceil<unsigned>(n)) : position & -position;
  if (position != 0)
    group.receive(group.before(subtree), run(position, subtree));
  for (int distance = subtree / 2; distance > 0; distance /= 2)
    if (position + distance < n)
      group.send(group.after(distance), run(position + distance, distance));

  for (int distance = 1; distance < n; distance *= 2)
    exchange_runs(group, blocks, std::min(distance, n - distance),
                  position == distance ? p2p::nobody : group.before(distance), position,
                  position == 0 ? p2p::nobody : group.after(distance), (position + distance) % n,
                  nullptr);
}

} // namespace weft::collectives
