// Two-level algorithms, for ranks on several hosts that hold several each. Only each host's leader
// uses the network, so a call costs there what it would with one rank for each host. Each level
// picks its own algorithm.
#include "collectives/collectives.hpp"
#include "node/copy.hpp"

namespace weft::collectives {
namespace {

struct Levels {
  explicit Levels(Group &group)
      : host(Subgroup::host_of(group)), leaders(Subgroup::leaders_of(group)) {}

  bool leads() const { return host.rank() == 0; }
  void hand_down(MutableBytes data) { broadcast(host, data, data, 0); }

  Subgroup host;
  Subgroup leaders;
};

} // namespace

void barrier_two_level(Group &group, MutableBytes value, const Reduction &merge) {
  Levels levels(group);
  gather_on_host(levels.host, value, merge);
  if (levels.leads())
    barrier(levels.leaders, value, merge);
  release_on_host(levels.host, value);
}

void broadcast_two_level(Group &group, MutableBytes dest, Bytes source, int root) {
  const Shape &shape = group.shape();
  if (!shape.hosts_are_runs) // Nothing tells the other hosts which is the root's.
    return broadcast_binomial(group, dest, source, root);
  Levels levels(group);
  const auto roots_host =
      static_cast<int>(std::ranges::upper_bound(shape.leaders, root) - shape.leaders.begin()) - 1;
  const int local_root = roots_host == shape.own_host ? root - shape.neighbours.front() : 0;
  const Bytes data = group.rank() == root ? source : dest;

  if (local_root != 0)
    broadcast(levels.host, dest, data, local_root);
  if (levels.leads())
    broadcast(levels.leaders, dest, data, roots_host);
  if (local_root == 0)
    broadcast(levels.host, dest, data, 0);
}

void allgather_two_level(Group &group, const Blocks &dest, Bytes source) {
  const Shape &shape = group.shape();
  if (!shape.hosts_are_runs)
    return allgather_bruck(group, dest, source);
  // Where each of some ranks' blocks begins, and where the one before `end` ends.
  const auto offsets_of = [&](const std::vector<int> &ranks, int end) {
    std::vector<std::size_t> offsets;
    offsets.reserve(ranks.size() + 1);
    for (const int rank : ranks)
      offsets.push_back(dest.range(0, rank, group.size()).size());
    offsets.push_back(dest.range(0, end, group.size()).size());
    return offsets;
  };

  Levels levels(group);
  const int end = shape.neighbours.back() + 1;
  const MutableBytes hosts_part = dest.range(shape.neighbours.front(), end, group.size());
  if (dest.offsets.empty())
    fcollect(levels.host, hosts_part.data(), source);
  else
    collect(levels.host, dest.buffer.data(), source, offsets_of(shape.neighbours, end));
  if (levels.leads())
    collect(levels.leaders, dest.buffer.data(), hosts_part,
            offsets_of(shape.leaders, group.size()));
  levels.hand_down(dest.buffer);
}

// A leader gathers its host's blocks, so that all those for another host go as one.
void alltoall_two_level(Group &group, MutableBytes dest, Bytes source) {
  if (!group.shape().hosts_are_runs || !group.shape().hosts_are_equal)
    return alltoall_bruck(group, dest, source);
  Levels levels(group);
  if (!levels.leads()) {
    levels.host.send(0, source);
    return levels.host.receive(0, dest);
  }

  // Between leaders, blocks are ordered by host, then by sender, then by receiver.
  const int local = levels.host.size();
  const auto block = static_cast<std::ptrdiff_t>(source.size() / group.size());
  const std::ptrdiff_t row = local * block;
  const Scratch outgoing(local * source.size());
  const Scratch incoming(local * source.size());
  for (int sender = 0; sender < local; ++sender) {
    if (sender > 0)
      levels.host.receive(sender, dest);
    node::copy_strided(outgoing.data() + sender * row, sender > 0 ? dest.data() : source.data(),
                       {static_cast<std::size_t>(row),
                        static_cast<std::size_t>(levels.leaders.size()), local * row, row});
  }
  alltoall(levels.leaders, incoming.data(), outgoing.bytes());
  for (int receiver = local - 1; receiver >= 0; --receiver) {
    node::copy_strided(
        dest.data(), incoming.data() + receiver * block,
        {static_cast<std::size_t>(block), static_cast<std::size_t>(group.size()), block, row});
    if (receiver > 0)
      levels.host.send(receiver, dest);
  }
}

void reduce_two_level(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction) {
  Levels levels(group);
  reduce(levels.host, dest.data(), source, reduction);
  if (levels.leads())
    reduce(levels.leaders, dest.data(), dest, reduction);
  levels.hand_down(dest);
}

void scan_two_level(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction,
                    Prefix prefix) {
  if (!group.shape().hosts_are_runs)
    return scan_doubling(group, dest, source, reduction, prefix);
  Levels levels(group);
  const Scratch earlier_hosts(source.size());
  reduce(levels.host, earlier_hosts.data(), source, reduction);
  if (levels.leads())
    scan(levels.leaders, earlier_hosts.data(), earlier_hosts.bytes(), reduction, Prefix::exclusive);
  levels.hand_down(earlier_hosts.bytes());
  scan(levels.host, dest.data(), source, reduction, prefix);
  if (group.shape().own_host > 0)
    reduction(dest, earlier_hosts.data(), dest.data());
}

} // namespace weft::collectives
