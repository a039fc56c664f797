// The collective operations. Each picks an algorithm, and accepts buffers that overlap.
#pragma once

#include "collectives/algorithms.hpp"

#include <string>
#include <vector>

namespace weft::collectives {

void barrier(Group &group);
inline void barrier(Group &&group) { barrier(group); }

// The root's `dest` is not touched.
void broadcast(Group &group, MutableBytes dest, Bytes source, int root);

// `dest` has room for every rank's `source`.
void fcollect(Group &group, std::byte *dest, Bytes source);

// Where each rank's part of a collect begins, and where the last ends.
std::vector<std::size_t> collect_offsets(Group &group, std::size_t own_size);
void collect(Group &group, std::byte *dest, Bytes source, std::span<const std::size_t> offsets);

// `source` has a block for each rank.
void alltoall(Group &group, std::byte *dest, Bytes source);

// `strides` describes the elements of all the blocks together.
void alltoall_strided(Group &group, std::byte *dest, const std::byte *source,
                      const Strides &strides);

void reduce(Group &group, std::byte *dest, Bytes source, const Reduction &reduction);
void scan(Group &group, std::byte *dest, Bytes source, const Reduction &reduction, Scan scan);

template <class T>
std::vector<T> gather_all(Group &group, const T &own) {
  std::vector<T> all(group.size());
  fcollect(group, reinterpret_cast<std::byte *>(all.data()), bytes_of(own));
  return all;
}

// A barrier that also merges a small value from every rank, in the barrier's own pattern of
// messages. A value may be merged in more than once, which `merge` must not mind.
template <class T>
T agree(Group &group, T value, auto merge) {
  for (int distance = 1; distance < group.size(); distance *= 2) {
    T theirs;
    group.exchange({group.after(distance), bytes_of(value)},
                   {group.before(distance), mutable_bytes_of(theirs)});
    value = merge(value, theirs);
  }
  return value;
}

// The algorithms and their thresholds, as text.
std::string describe_algorithms();

} // namespace weft::collectives
