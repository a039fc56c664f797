#include "collectives/collectives.hpp"

#include "collectives/table.hpp"
#include "node/copy.hpp"

#include <numeric>

namespace weft::collectives {
namespace {

// Algorithms accept a source that is in its own place in `dest`, or else outside `dest`.
Bytes move_if_in_the_way(Bytes dest, std::byte *own_place, Bytes source) {
  if (!overlap(dest, source))
    return source;
  node::copy(own_place, source);
  return {own_place, source.size()};
}

} // namespace

void barrier(Group &group, MutableBytes value, const Reduction &merge) {
  choose(table::barrier, group, 0)(group, value, merge);
}

void broadcast(Group &group, MutableBytes dest, Bytes source, int root) {
  const std::size_t size = group.rank() == root ? source.size() : dest.size();
  choose(table::broadcast, group, size)(group, dest, source, root);
}

void fcollect(Group &group, std::byte *dest, Bytes source) {
  const MutableBytes whole(dest, group.size() * source.size());
  choose(table::fcollect, group, source.size())(
      group, {whole, {}}, move_if_in_the_way(whole, dest + group.rank() * source.size(), source));
}

void fcollect_small(Group &group, std::byte *dest, Bytes source) {
  const bool is_flat = group.level() == Level::host && group.size() <= table::few;
  (is_flat ? allgather_flat : allgather_bruck)(group, {{dest, group.size() * source.size()}, {}},
                                               source);
}

std::vector<std::size_t> collect_offsets(Group &group, std::size_t own_size) {
  const std::vector<std::size_t> sizes = gather_all(group, own_size);
  std::vector<std::size_t> offsets(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), offsets.begin() + 1);
  return offsets;
}

void collect(Group &group, std::byte *dest, Bytes source, std::span<const std::size_t> offsets) {
  const MutableBytes whole(dest, offsets.back());
  choose(table::collect, group, (offsets.back() - offsets.front()) / group.size())(
      group, {whole, offsets}, move_if_in_the_way(whole, dest + offsets[group.rank()], source));
}

void alltoall(Group &group, std::byte *dest, Bytes source) {
  if (source.empty())
    return;
  const MutableBytes whole(dest, source.size());
  const Scratch saved(overlap(whole, source) ? source.size() : 0);
  if (!saved.bytes().empty()) {
    node::copy(saved.data(), source);
    source = saved.bytes();
  }
  choose(table::alltoall, group, source.size() / group.size())(group, whole, source);
}

void alltoall_strided(Group &group, std::byte *dest, const std::byte *source,
                      const Strides &strides) {
  if (strides.is_contiguous())
    return alltoall(group, dest, {source, strides.total()});
  const auto packed = static_cast<std::ptrdiff_t>(strides.block);
  const Scratch outgoing(strides.total());
  const Scratch incoming(strides.total());
  node::copy_strided(outgoing.data(), source,
                     {strides.block, strides.count, packed, strides.source});
  alltoall(group, incoming.data(), outgoing.bytes());
  node::copy_strided(dest, incoming.data(), {strides.block, strides.count, strides.dest, packed});
}

void reduce(Group &group, std::byte *dest, Bytes source, const Reduction &reduction) {
  const MutableBytes whole(dest, source.size());
  choose(table::reduce, group, source.size())(group, whole, move_if_in_the_way(whole, dest, source),
                                              reduction);
}

void reduce_scatter(Group &group, std::byte *dest, Bytes source, const Reduction &reduction) {
  const Scratch partial(source.size());
  const Blocks blocks{partial.bytes(), {}, reduction.element_size};
  reduce_blocks(group, blocks, source, reduction);
  node::copy(dest, blocks.of(group.rank(), group.size()));
}

void scan(Group &group, std::byte *dest, Bytes source, const Reduction &reduction, Prefix prefix) {
  const MutableBytes whole(dest, source.size());
  choose(table::scan, group, source.size())(group, whole, move_if_in_the_way(whole, dest, source),
                                            reduction, prefix);
}

} // namespace weft::collectives
