// Bruck's all-to-all, for small blocks: ceil(log2 n) rounds of up to n m / 2 bytes.
// Slot i holds a block that must travel i ranks in all. It moves 2^k in round k if bit k of i is
// set, and keeps its slot.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void alltoall_bruck(Group &group, MutableBytes dest, Bytes source) {
  const int n = group.size();
  const std::size_t block = source.size() / n;
  const Scratch slots(source.size());
  const Scratch outgoing(n / 2 * block);
  const Scratch incoming(n / 2 * block);
  const auto slot = [&](int i) { return slots.bytes().subspan(i * block, block); };

  for (int i = 0; i < n; ++i)
    node::copy(slot(i).data(), source.subspan(group.after(i) * block, block));

  for (int distance = 1; distance < n; distance *= 2) {
    const auto for_each_moving = [&](auto visit) {
      std::size_t packed = 0;
      for (int i = distance; i < n; i = (i + 1) | distance, packed += block)
        visit(slot(i), packed);
      return packed;
    };
    const std::size_t size = for_each_moving(
        [&](MutableBytes moving, std::size_t at) { node::copy(outgoing.data() + at, moving); });
    group.exchange({group.after(distance), outgoing.bytes().first(size)},
                   {group.before(distance), incoming.bytes().first(size)});
    for_each_moving([&](MutableBytes moving, std::size_t at) {
      node::copy(moving.data(), incoming.bytes().subspan(at, block));
    });
  }

  for (int i = 0; i < n; ++i)
    node::copy(&dest[group.before(i) * block], slot(i));
}

} // namespace weft::collectives
