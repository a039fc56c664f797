// Pairwise all-to-all, for large or uneven blocks: (n - 1) / 8 rounds, (n - 1) m bytes, each block
// moved once. In each round every rank has eight senders: enough to keep its link busy, too few to
// swamp it.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {
namespace {

// `step_for` is given the ranks to send to and to receive from.
void exchange_pairwise(Group &group, auto step_for) {
  std::array<Step, 8> steps;
  for (int distance = 1; distance < group.size();) {
    std::size_t count = 0;
    for (; count < steps.size() && distance < group.size(); ++distance)
      steps[count++] = step_for(group.after(distance), group.before(distance));
    count == 1 ? group.exchange(steps[0].send, steps[0].receive)
               : group.exchange_several(std::span(steps).first(count));
  }
}

} // namespace

void alltoall_pairwise(Group &group, MutableBytes dest, Bytes source) {
  const std::size_t block = source.size() / group.size();
  node::copy(&dest[group.rank() * block], source.subspan(group.rank() * block, block));
  exchange_pairwise(group, [&](int to, int from) {
    return Step{{to, source.subspan(to * block, block)}, {from, dest.subspan(from * block, block)}};
  });
}

void alltoall_uneven(Group &group, std::span<const MutableBytes> dests,
                     std::span<const Bytes> sources) {
  node::copy(dests[group.rank()].data(), sources[group.rank()]);
  exchange_pairwise(group, [&](int to, int from) {
    return Step{{sources[to].empty() ? p2p::nobody : to, sources[to]},
                {dests[from].empty() ? p2p::nobody : from, dests[from]}};
  });
}

void alltoall_unannounced(Group &group, std::span<const MutableBytes> rooms,
                          std::span<const Bytes> sources, std::size_t *sizes) {
  node::copy(rooms[group.rank()].data(), sources[group.rank()]);
  sizes[group.rank()] = sources[group.rank()].size();
  exchange_pairwise(group, [&](int to, int from) {
    return Step{{to, sources[to]}, {from, rooms[from], nullptr, &sizes[from]}};
  });
}

} // namespace weft::collectives
