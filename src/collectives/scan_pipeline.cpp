// A pipelined chain, for long vectors: m bytes, in n - 2 + 2 ceil(m / 32 KiB) rounds at most.
// Each piece's running sum passes from rank to rank, with later pieces close behind.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void scan_pipeline(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction,
                   Prefix prefix) {
  constexpr std::size_t piece_size = 32_KiB;
  const Scratch sums(2 * piece_size);
  for (std::size_t at = 0; at < source.size(); at += piece_size) {
    const Bytes own = source.subspan(at, std::min(piece_size, source.size() - at));
    const MutableBytes before = sums.bytes().first(own.size());
    const MutableBytes through = sums.bytes().subspan(piece_size, own.size());
    if (group.rank() == 0) {
      std::ranges::fill(before, std::byte{0});
      node::copy(through.data(), own);
    } else {
      group.receive(group.rank() - 1, before);
      reduction(through, before.data(), own.data());
    }
    if (group.rank() + 1 < group.size())
      group.send(group.rank() + 1, through);
    node::copy(&dest[at], prefix == Prefix::inclusive ? through : before);
  }
}

} // namespace weft::collectives
