// One collective call on a team or an active set: its arguments are checked here, in bytes.
// Buffers need not be symmetric, though large ones move faster if they are.
#pragma once

#include "collectives/algorithms.hpp"
#include "runtime/call.hpp"

namespace weft::api {

class CollectiveCall {
public:
  CollectiveCall(Routine routine, shmem_team_t team);
  CollectiveCall(Routine routine, int start, int log_stride, int size, const long *sync);

  enum class Root { keeps_dest, gets_copy };

  void sync();
  void barrier();
  void broadcast(void *dest, const void *source, std::size_t bytes, int root, Root rule);
  void collect(void *dest, const void *source, std::size_t bytes);
  void fcollect(void *dest, const void *source, std::size_t bytes);
  void alltoall(void *dest, const void *source, std::size_t bytes_per_pe);
  void alltoall_strided(void *dest, const void *source, Strides per_pe);
  void reduce(void *dest, const void *source, std::size_t count, const comm::Reduction &reduction);
  void scan(void *dest, const void *source, std::size_t count, const comm::Reduction &reduction,
            collectives::Prefix prefix);

private:
  void check_range(const char *name, const void *address, std::size_t bytes) const;
  Bytes readable(const void *source, std::size_t bytes) const;
  MutableBytes writable(void *dest, std::size_t bytes) const;

  runtime::Call call_;
};

} // namespace weft::api
