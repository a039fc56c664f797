// Hillis and Steele's scan: ceil(log2 n) rounds of m bytes, and one more to shift an exclusive one.
// After the round at distance d, a rank holds the sum of the 2d ranks that end with itself.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void scan_doubling(Group &group, MutableBytes data, Bytes source, const Reduction &reduction,
                   Prefix prefix) {
  node::copy(data.data(), source);
  const Scratch earlier(data.size());
  const auto pass_on = [&](int distance) {
    const int to = group.rank() + distance;
    const int from = group.rank() - distance;
    group.exchange({to < group.size() ? to : p2p::nobody, data},
                   {from >= 0 ? from : p2p::nobody, earlier.bytes()});
    return from >= 0;
  };

  for (int distance = 1; distance < group.size(); distance *= 2)
    if (pass_on(distance))
      reduction(data, earlier.data(), data.data());

  if (prefix == Prefix::inclusive)
    return;
  if (pass_on(1))
    node::copy(data.data(), earlier.bytes());
  else
    std::ranges::fill(data, std::byte{0});
}

} // namespace weft::collectives
