// Direct algorithms, for large data on one host. The ranks tell each other where their buffers
// are, work on them in place with one copy, and meet again: no data travels in a message.
// If any buffer is private, all ranks see that, and turn to an algorithm made of messages.
#include "collectives/collectives.hpp"
#include "node/copy.hpp"

namespace weft::collectives {
namespace {

// Work on a slice goes in pieces that stay in the first-level cache.
constexpr std::size_t piece_size = 8_KiB;

// Every rank's buffers. Making this is the barrier that lets them be touched.
class Views {
public:
  Views(Group &group, Bytes source, std::optional<Bytes> dest = {})
      : group_(group), all_(group.size() * sizeof(Names)) {
    const Names own{group.name_of(source), group.name_of(dest.value_or(source))};
    fcollect_small(group, all_.data(), bytes_of(own));
  }

  bool are_shared() const {
    for (int rank = 0; rank < group_.size(); ++rank)
      if (names(rank).source == BufferName::unshared || names(rank).dest == BufferName::unshared)
        return false;
    return true;
  }

  const std::byte *source(int rank) const { return group_.view(rank, names(rank).source); }
  std::byte *dest(int rank) const { return group_.view(rank, names(rank).dest); }

private:
  struct Names {
    BufferName source;
    BufferName dest;
  };

  const Names &names(int rank) const { return reinterpret_cast<const Names *>(all_.data())[rank]; }

  Group &group_;
  Scratch all_;
};

// Each rank answers for one slice of the elements on every rank. So in place, an element is
// written only by the one rank that reads it, and all get the same bits.
void for_each_piece_of_slice(Group &group, MutableBytes dest, auto visit) {
  const std::size_t slice = round_up(dest.size() / group.size() + 1, cache_line);
  const std::size_t end = std::min(dest.size(), (group.rank() + 1) * slice);
  for (std::size_t at = group.rank() * slice; at < end; at += piece_size)
    visit(at, std::min(piece_size, end - at));
}

} // namespace

void broadcast_direct(Group &group, MutableBytes dest, Bytes source, int root) {
  BufferName name = group.rank() == root ? group.name_of(source) : BufferName::unshared;
  broadcast_binomial(group, mutable_bytes_of(name), bytes_of(name), root);
  if (name == BufferName::unshared)
    return broadcast_binomial(group, dest, source, root);
  if (group.rank() != root)
    node::copy(dest.data(), {group.view(root, name), dest.size()});
  barrier(group);
}

void allgather_direct(Group &group, const Blocks &dest, Bytes source) {
  const Views views(group, source);
  if (!views.are_shared())
    return allgather_bruck(group, dest, source);
  for (int distance = 0; distance < group.size(); ++distance) {
    const int from = group.after(distance);
    if (const MutableBytes block = dest.of(from, group.size()); !block.empty())
      node::copy(block.data(), {views.source(from), block.size()});
  }
  barrier(group);
}

void alltoall_direct(Group &group, MutableBytes dest, Bytes source) {
  const Views views(group, source);
  if (!views.are_shared())
    return alltoall_pairwise(group, dest, source);
  const std::size_t block = source.size() / group.size();
  for (int distance = 0; distance < group.size(); ++distance) {
    const int from = group.after(distance);
    node::copy(&dest[from * block], {views.source(from) + group.rank() * block, block});
  }
  barrier(group);
}

void reduce_direct(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction) {
  const Views views(group, source, dest);
  if (!views.are_shared())
    return reduce_scatter_gather(group, dest, source, reduction);
  alignas(cache_line) std::array<std::byte, piece_size> partial;
  for_each_piece_of_slice(group, dest, [&](std::size_t at, std::size_t size) {
    Bytes so_far(views.source(0) + at, size);
    for (int rank = 1; rank < group.size(); ++rank) {
      const MutableBytes out(rank + 1 < group.size() ? partial.data() : &dest[at], size);
      reduction(out, so_far.data(), views.source(rank) + at);
      so_far = out;
    }
    for (int distance = 0; distance < group.size(); ++distance)
      node::copy(views.dest(group.after(distance)) + at, so_far);
  });
  barrier(group);
}

void scan_direct(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction,
                 Prefix prefix) {
  const Views views(group, source, dest);
  if (!views.are_shared())
    return scan_doubling(group, dest, source, reduction, prefix);
  alignas(cache_line) std::array<std::array<std::byte, piece_size>, 2> sums;
  for_each_piece_of_slice(group, dest, [&](std::size_t at, std::size_t size) {
    MutableBytes before(sums[0].data(), size);
    MutableBytes through(sums[1].data(), size);
    std::ranges::fill(before, std::byte{0});
    for (int rank = 0; rank < group.size(); ++rank, std::swap(before, through)) {
      if (rank == 0)
        node::copy(through.data(), {views.source(0) + at, size});
      else
        reduction(through, before.data(), views.source(rank) + at);
      node::copy(views.dest(rank) + at, prefix == Prefix::inclusive ? through : before);
    }
  });
  barrier(group);
}

} // namespace weft::collectives
