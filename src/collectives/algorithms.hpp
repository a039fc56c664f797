// The algorithms, one to a file. In their costs, n is the group's size and m the bytes of one
// PE's contribution.
#pragma once

#include "collectives/group.hpp"

#include <algorithm>

namespace weft::collectives {

// A buffer cut into one block for each rank.
struct Blocks {
  MutableBytes buffer;
  std::span<const std::size_t> offsets; // n + 1 of them; or none, for blocks as even as can be.
  std::size_t unit = 1;                 // Even blocks are whole multiples of this.

  // Blocks `first` up to `last`, of `count` in all.
  MutableBytes range(int first, int last, int count) const {
    const auto offset = [&](int block) {
      if (!offsets.empty())
        return offsets[block];
      const std::size_t units = buffer.size() / unit;
      return (units / count * block + std::min<std::size_t>(block, units % count)) * unit;
    };
    return buffer.subspan(offset(first), offset(last) - offset(first));
  }
};

// Sends the `count` blocks from rank `sent` on, and receives as many from rank `received` on.
// A run that passes the last block goes on at the first, as a second message.
void exchange_runs(Group &group, const Blocks &blocks, int count, int to, int sent, int from,
                   int received, const Reduction *combine);

void barrier_dissemination(Group &group);

// The root's `dest` is not touched.
void broadcast_binomial(Group &group, MutableBytes dest, Bytes source, int root);

// Each rank begins with its own block in place, and ends with all.
void allgather_bruck(Group &group, const Blocks &blocks);

// `dest` and `source` hold a block for each rank, and do not overlap.
void alltoall_bruck(Group &group, MutableBytes dest, Bytes source);
void alltoall_pairwise(Group &group, MutableBytes dest, Bytes source);

// In place. Every rank ends with the same bits.
void reduce_recursive_doubling(Group &group, MutableBytes data, const Reduction &reduction);
void reduce_scatter_gather(Group &group, MutableBytes data, const Reduction &reduction);

// In place. An exclusive scan gives rank 0 zero bytes, the identity of a sum.
enum class Scan { inclusive, exclusive };
void scan_doubling(Group &group, MutableBytes data, const Reduction &reduction, Scan scan);

} // namespace weft::collectives
