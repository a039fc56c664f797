// Binomial-tree broadcast: ceil(log2 n) rounds of m bytes.
// Counted from the root, a rank's parent is itself with its lowest set bit cleared.
#include "collectives/algorithms.hpp"

#include <bit>

namespace weft::collectives {

void broadcast_binomial(Group &group, MutableBytes dest, Bytes source, int root) {
  const int position = group.before(root);
  const int subtree = position == 0 ? static_cast<int>(std::bit_ceil<unsigned>(group.size()))
                                    : position & -position;
  if (position != 0) {
    group.receive(group.before(subtree), dest);
    source = dest;
  }
  for (int distance = subtree / 2; distance > 0; distance /= 2)
    if (position + distance < group.size())
      group.send(group.after(distance), source);
}

} // namespace weft::collectives
