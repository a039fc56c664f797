// Recursive doubling, for short vectors: floor(log2 n) rounds of m bytes, and two more when n is
// not a power of two. Partners combine the same operands in the same order, so their bits agree
// even where the operator does not commute, as max does not with NaN.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

#include <bit>

namespace weft::collectives {

void reduce_recursive_doubling(Group &group, MutableBytes data, Bytes source,
                               const Reduction &reduction) {
  node::copy(data.data(), source);
  const int rank = group.rank();
  const auto core = static_cast<int>(std::bit_floor<unsigned>(group.size()));
  if (rank >= core) { // A rank beyond the power of two lends its data to one within it.
    group.send(rank - core, data);
    group.receive(rank - core, data);
    return;
  }

  const bool has_lender = rank + core < group.size();
  if (has_lender)
    group.exchange({}, {rank + core, data, &reduction});
  const Scratch theirs(data.size());
  for (int distance = 1; distance < core; distance *= 2) {
    const int partner = rank ^ distance;
    group.exchange({partner, data}, {partner, theirs.bytes()});
    if (rank < partner)
      reduction(data, data.data(), theirs.data());
    else
      reduction(data, theirs.data(), data.data());
  }
  if (has_lender)
    group.send(rank + core, data);
}

} // namespace weft::collectives
