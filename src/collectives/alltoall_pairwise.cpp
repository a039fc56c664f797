// Pairwise all-to-all, for large blocks: (n - 1) / 8 rounds, (n - 1) m bytes, each block moved
// once. In each round every rank has eight senders: enough to keep its link busy, too few to swamp
// it.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void alltoall_pairwise(Group &group, MutableBytes dest, Bytes source) {
  const std::size_t block = source.size() / group.size();
  node::copy(&dest[group.rank() * block], source.subspan(group.rank() * block, block));
  std::array<Step, 8> steps;
  for (int distance = 1; distance < group.size();) {
    std::size_t count = 0;
    for (; count < steps.size() && distance < group.size(); ++distance) {
      const int to = group.after(distance);
      const int from = group.before(distance);
      steps[count++] = {{to, source.subspan(to * block, block)},
                        {from, dest.subspan(from * block, block)}};
    }
    group.exchange_several(std::span(steps).first(count));
  }
}

} // namespace weft::collectives
