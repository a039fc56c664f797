// Dissemination barrier (Hensgen, Finkel and Manber): ceil(log2 n) rounds of one empty message.
// After the round at distance d, a rank has heard, directly or not, from the 2d - 1 before it.
#include "collectives/algorithms.hpp"

namespace weft::collectives {

void barrier_dissemination(Group &group, MutableBytes value, const Reduction &merge) {
  const Scratch theirs(value.size());
  for (int distance = 1; distance < group.size(); distance *= 2) {
    group.exchange({group.after(distance), value}, {group.before(distance), theirs.bytes()});
    merge(value, value.data(), theirs.data());
  }
}

} // namespace weft::collectives
