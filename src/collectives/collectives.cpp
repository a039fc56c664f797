#include "collectives/collectives.hpp"

#include "base/size_rules.hpp"
#include "node/copy.hpp"

#include <fmt/core.h>

#include <numeric>

namespace weft::collectives {
namespace {

// All PEs pass the same size, so all make the same choice.
constexpr SizeRule<decltype(&alltoall_bruck)> alltoall_rules[] = {
    {.name = "Bruck", .choice = alltoall_bruck, .up_to = 256},
    {.name = "pairwise", .choice = alltoall_pairwise, .up_to = any_size},
};
constexpr SizeRule<decltype(&reduce_scatter_gather)> reduce_rules[] = {
    {.name = "recursive doubling", .choice = reduce_recursive_doubling, .up_to = 8_KiB},
    {.name = "scatter-gather", .choice = reduce_scatter_gather, .up_to = any_size},
};

bool overlap(const std::byte *dest, Bytes source) {
  return std::less()(dest, source.data() + source.size()) &&
         std::less()(source.data(), dest + source.size());
}

} // namespace

void barrier(Group &group) { barrier_dissemination(group); }

void broadcast(Group &group, MutableBytes dest, Bytes source, int root) {
  broadcast_binomial(group, dest, source, root);
}

void fcollect(Group &group, std::byte *dest, Bytes source) {
  node::copy(dest + group.rank() * source.size(), source);
  allgather_bruck(group, {{dest, group.size() * source.size()}, {}});
}

std::vector<std::size_t> collect_offsets(Group &group, std::size_t own_size) {
  const std::vector<std::size_t> sizes = gather_all(group, own_size);
  std::vector<std::size_t> offsets(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), offsets.begin() + 1);
  return offsets;
}

void collect(Group &group, std::byte *dest, Bytes source, std::span<const std::size_t> offsets) {
  node::copy(dest + offsets[group.rank()], source);
  allgather_bruck(group, {{dest, offsets.back()}, offsets});
}

void alltoall(Group &group, std::byte *dest, Bytes source) {
  if (source.empty())
    return;
  const Scratch saved(overlap(dest, source) ? source.size() : 0);
  if (!saved.bytes().empty()) {
    node::copy(saved.data(), source);
    source = saved.bytes();
  }
  choose_by_size(alltoall_rules, source.size() / group.size())(group, {dest, source.size()},
                                                               source);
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
  node::copy(dest, source);
  choose_by_size(reduce_rules, source.size())(group, {dest, source.size()}, reduction);
}

void scan(Group &group, std::byte *dest, Bytes source, const Reduction &reduction, Scan scan) {
  node::copy(dest, source);
  scan_doubling(group, {dest, source.size()}, reduction, scan);
}

std::string describe_algorithms() {
  return fmt::format("  alltoall, by block: {}\n  reduce: {}\n", describe_rules(alltoall_rules),
                     describe_rules(reduce_rules));
}

} // namespace weft::collectives
