// The collective routines. Where there are two of a name, the second is the active-set form, and
// `set` stands for PE_start, logPE_stride, PE_size and pSync.
#pragma once

#include "api/collective_call.hpp"
#include "api/common.hpp"
#include "collectives/operators.hpp"

namespace weft::api {

inline void barrier_all(Routine routine) { CollectiveCall(routine, SHMEM_TEAM_WORLD).barrier(); }
inline void sync_all(Routine routine) { CollectiveCall(routine, SHMEM_TEAM_WORLD).sync(); }
void barrier(Routine routine, auto... set) { CollectiveCall(routine, set...).barrier(); }
void sync(Routine routine, auto... set) { CollectiveCall(routine, set...).sync(); }

inline int team_sync(Routine routine, shmem_team_t team) {
  CollectiveCall(routine, team).sync();
  return 0;
}

template <class T>
int broadcast(Routine routine, shmem_team_t team, void *dest, const void *source, std::size_t count,
              int root) {
  CollectiveCall(routine, team)
      .broadcast(dest, source, {count, sizeof(T)}, root, CollectiveCall::Root::gets_copy);
  return 0;
}

template <class T>
void broadcast(Routine routine, void *dest, const void *source, std::size_t count, int root,
               auto... set) {
  CollectiveCall(routine, set...)
      .broadcast(dest, source, {count, sizeof(T)}, root, CollectiveCall::Root::keeps_dest);
}

template <class T>
int collect(Routine routine, shmem_team_t team, void *dest, const void *source, std::size_t count) {
  CollectiveCall(routine, team).collect(dest, source, bytes_in<T>(count));
  return 0;
}

template <class T>
void collect(Routine routine, void *dest, const void *source, std::size_t count, auto... set) {
  CollectiveCall(routine, set...).collect(dest, source, bytes_in<T>(count));
}

template <class T>
int fcollect(Routine routine, shmem_team_t team, void *dest, const void *source,
             std::size_t count) {
  CollectiveCall(routine, team).fcollect(dest, source, {count, sizeof(T)});
  return 0;
}

template <class T>
void fcollect(Routine routine, void *dest, const void *source, std::size_t count, auto... set) {
  CollectiveCall(routine, set...).fcollect(dest, source, {count, sizeof(T)});
}

template <class T>
int alltoall(Routine routine, shmem_team_t team, void *dest, const void *source,
             std::size_t count) {
  CollectiveCall(routine, team).alltoall(dest, source, {count, sizeof(T)});
  return 0;
}

template <class T>
void alltoall(Routine routine, void *dest, const void *source, std::size_t count, auto... set) {
  CollectiveCall(routine, set...).alltoall(dest, source, {count, sizeof(T)});
}

template <class T>
int alltoalls(Routine routine, shmem_team_t team, void *dest, const void *source,
              std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride, std::size_t count) {
  CollectiveCall(routine, team)
      .alltoall_strided(dest, source, strides_in<T>(dest_stride, source_stride, 1, count));
  return 0;
}

template <class T>
void alltoalls(Routine routine, void *dest, const void *source, std::ptrdiff_t dest_stride,
               std::ptrdiff_t source_stride, std::size_t count, auto... set) {
  CollectiveCall(routine, set...)
      .alltoall_strided(dest, source, strides_in<T>(dest_stride, source_stride, 1, count));
}

template <class T, ReduceOp Op>
int reduce(Routine routine, shmem_team_t team, T *dest, const T *source, std::size_t count) {
  CollectiveCall(routine, team).reduce(dest, source, count, collectives::reduction<T, Op>);
  return 0;
}

template <class T, ReduceOp Op>
int reduce_scatter(Routine routine, shmem_team_t team, T *dest, const T *source,
                   std::size_t count) {
  CollectiveCall(routine, team).reduce_scatter(dest, source, count, collectives::reduction<T, Op>);
  return 0;
}

template <class T, ReduceOp Op>
void to_all(Routine routine, T *dest, const T *source, int count, int start, int log_stride,
            int size, T *work, const long *sync) {
  checked_count(routine, "nreduce", count);
  if (is_checked()) [[unlikely]]
    program::passes_work_array(routine, work, count, sizeof(T));
  CollectiveCall(routine, start, log_stride, size, sync)
      .reduce(dest, source, count, collectives::reduction<T, Op>);
}

template <class T, collectives::Prefix Kind = collectives::Prefix::inclusive>
int sum_inscan(Routine routine, shmem_team_t team, T *dest, const T *source, std::size_t count) {
  CollectiveCall(routine, team)
      .scan(dest, source, count, collectives::reduction<T, ReduceOp::sum>, Kind);
  return 0;
}

template <class T>
int sum_exscan(auto... arguments) {
  return sum_inscan<T, collectives::Prefix::exclusive>(arguments...);
}

} // namespace weft::api
