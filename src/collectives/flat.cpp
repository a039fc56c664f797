// Flat algorithms, for small data among the few ranks of one host: 1 round, (n - 1) m bytes.
// Each rank sends to every other, in the cache line that announces the message. That is also the
// best for ranks that share cores, since each must be scheduled only once.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void barrier_flat(Group &group, MutableBytes value, const Reduction &merge) {
  if (value.empty())
    group.exchange_all({0, nullptr, 0, nullptr});
  else
    reduce_flat(group, value, value, merge);
}

void allgather_flat(Group &group, const Blocks &dest, Bytes source) {
  group.exchange_all({source.size(), source.data(), 0, dest.buffer.data()});
  node::copy(dest.buffer.data() + group.rank() * source.size(), source);
}

void alltoall_flat(Group &group, MutableBytes dest, Bytes source) {
  const std::size_t block = source.size() / group.size();
  group.exchange_all({block, source.data(), block, dest.data()});
  node::copy(&dest[group.rank() * block], source.subspan(group.rank() * block, block));
}

// Every rank combines the same operands in the same order.
void reduce_flat(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction) {
  const Scratch all(group.size() * source.size());
  allgather_flat(group, {all.bytes(), {}}, source);
  Bytes so_far = all.bytes().first(source.size());
  for (int rank = 1; rank < group.size(); ++rank, so_far = dest)
    reduction(dest, so_far.data(), all.data() + rank * source.size());
  node::copy(dest.data(), so_far);
}

} // namespace weft::collectives
