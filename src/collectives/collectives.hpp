// The collective operations. Each picks an algorithm, and accepts buffers that overlap.
#pragma once

#include "collectives/algorithms.hpp"

#include <vector>

namespace weft::collectives {

// See Barrier for the value.
void barrier(Group &group, MutableBytes value = {}, const Reduction &merge = {});
inline void barrier(Group &&group) { barrier(group); }

// The root's `dest` is not touched.
void broadcast(Group &group, MutableBytes dest, Bytes source, int root);

// `dest` has room for every rank's `source`.
void fcollect(Group &group, std::byte *dest, Bytes source);

// The same for a few bytes, by an algorithm that needs no other, whatever the settings say.
void fcollect_small(Group &group, std::byte *dest, Bytes source);

// Where each rank's part of a collect begins, and where the last ends.
std::vector<std::size_t> collect_offsets(Group &group, std::size_t own_size);
void collect(Group &group, std::byte *dest, Bytes source, std::span<const std::size_t> offsets);

// `source` has a block for each rank.
void alltoall(Group &group, std::byte *dest, Bytes source);

// `strides` describes the elements of all the blocks together.
void alltoall_strided(Group &group, std::byte *dest, const std::byte *source,
                      const Strides &strides);

void reduce(Group &group, std::byte *dest, Bytes source, const Reduction &reduction);
// `dest` gets this rank's block of the result.
void reduce_scatter(Group &group, std::byte *dest, Bytes source, const Reduction &reduction);
void scan(Group &group, std::byte *dest, Bytes source, const Reduction &reduction, Prefix prefix);

// Each rank's element of `own` goes to that rank.
template <class T>
std::vector<T> transpose(Group &group, const std::vector<T> &own) {
  std::vector<T> received(own.size());
  alltoall(group, reinterpret_cast<std::byte *>(received.data()), std::as_bytes(std::span(own)));
  return received;
}

template <class T>
std::vector<T> gather_all(Group &group, const T &own) {
  std::vector<T> all(group.size());
  fcollect(group, reinterpret_cast<std::byte *>(all.data()), bytes_of(own));
  return all;
}

// A barrier that merges a small value from every rank. `merge` is a lambda without captures.
template <class T, class Merge>
T agree(Group &group, T value, Merge) {
  const auto kernel = [](void *out, const void *left, const void *right, std::size_t) {
    *static_cast<T *>(out) = Merge()(*static_cast<const T *>(left), *static_cast<const T *>(right));
  };
  barrier(group, mutable_bytes_of(value), {kernel, sizeof value});
  return value;
}

} // namespace weft::collectives
