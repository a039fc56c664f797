// Pairwise all-to-all, for large blocks: n - 1 rounds of m bytes, each block moved once.
// In each round every rank has one sender, so none is swamped.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void alltoall_pairwise(Group &group, MutableBytes dest, Bytes source) {
  const std::size_t block = source.size() / group.size();
  node::copy(&dest[group.rank() * block], source.subspan(group.rank() * block, block));
  for (int distance = 1; distance < group.size(); ++distance) {
    const int to = group.after(distance);
    const int from = group.before(distance);
    group.exchange({to, source.subspan(to * block, block)},
                   {from, dest.subspan(from * block, block)});
  }
}

} // namespace weft::collectives
