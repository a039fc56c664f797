// The algorithms. In their costs, n is the group's size and m the bytes of one rank's
// contribution; bytes are the most that any rank sends.
//
// A rank's buffers are touched only after it has entered the call, and it returns only when all
// have finished with them.
#pragma once

#include "collectives/group.hpp"
#include "collectives/scratch.hpp"

#include <algorithm>

namespace weft::collectives {

// A buffer cut into one block for each rank.
struct Blocks {
  MutableBytes buffer;
  std::span<const std::size_t> offsets; // n + 1 of them; or none, for blocks as even as can be.
  std::size_t unit = 1;                 // Even blocks are whole multiples of this.

  MutableBytes of(int rank, int count) const { return range(rank, rank + 1, count); }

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
// A run that passes the last block goes on at the first, as a second message. If `source` is
// given, the blocks are sent from there, where they lie as they do in `blocks`.
void exchange_runs(Group &group, const Blocks &blocks, int count, int to, int sent, int from,
                   int received, const Reduction *combine, const std::byte *source = nullptr);

// A barrier also merges `value`, which is usually empty, over all ranks. A value may be merged in
// more than once, which `merge` must not mind.
using Barrier = void(Group &group, MutableBytes value, const Reduction &merge);
Barrier barrier_flat, barrier_tree, barrier_dissemination, barrier_two_level;

// The halves of barrier_tree, for one host. After the first, its first rank has the merged value.
void gather_on_host(Group &host, MutableBytes value, const Reduction &merge);
void release_on_host(Group &host, MutableBytes value);

// The root's `dest` is not touched.
using Broadcast = void(Group &group, MutableBytes dest, Bytes source, int root);
Broadcast broadcast_direct, broadcast_binomial, broadcast_scatter_gather, broadcast_two_level;

// `source` is the rank's own block of `dest`, or lies outside `dest`. The flat one needs even
// blocks.
using Allgather = void(Group &group, const Blocks &dest, Bytes source);
Allgather allgather_flat, allgather_direct, allgather_bruck, allgather_two_level;

// `dest` and `source` hold a block for each rank, and do not overlap.
using Alltoall = void(Group &group, MutableBytes dest, Bytes source);
Alltoall alltoall_flat, alltoall_direct, alltoall_bruck, alltoall_pairwise, alltoall_two_level;

// Blocks of any sizes, one to and from each rank. For the first, both ends know each size, and an
// empty block costs nothing. The second spares that exchange: `sizes` become what has arrived.
void alltoall_uneven(Group &group, std::span<const MutableBytes> dests,
                     std::span<const Bytes> sources);
void alltoall_unannounced(Group &group, std::span<const MutableBytes> rooms,
                          std::span<const Bytes> sources, std::size_t *sizes);

// `source` is `dest`, or lies outside it. Every rank ends with the same bits, and so does every
// run with the same shape.
using Reduce = void(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction);
Reduce reduce_flat, reduce_tree, reduce_direct, reduce_recursive_doubling, reduce_scatter_gather,
    reduce_two_level;

// The first half of reduce_scatter_gather: only each rank's own block gets its result.
void reduce_blocks(Group &group, const Blocks &blocks, Bytes source, const Reduction &reduction);

// As for a reduction, `source` is `dest` or lies outside it. An exclusive scan gives rank 0 zero
// bytes, the identity of a sum.
enum class Prefix { inclusive, exclusive };
using Scan = void(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction,
                  Prefix prefix);
Scan scan_direct, scan_doubling, scan_pipeline, scan_two_level;

} // namespace weft::collectives
