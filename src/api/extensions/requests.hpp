// Routines that return a request, and those that complete one.
#pragma once

#include "api/collectives.hpp"

#include <weft/extensions.h>

namespace weft::api {

shmemx_request_t request_transfer(shmem_ctx_t ctx, Operation op);

template <class T>
shmemx_request_t request_put(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
                             std::size_t count, int pe) {
  return request_transfer(ctx, Operation::put(routine, dest, source, bytes_in<T>(count), pe));
}

template <class T>
shmemx_request_t request_get(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
                             std::size_t count, int pe) {
  return request_transfer(ctx, Operation::get(routine, dest, source, bytes_in<T>(count), pe));
}

shmemx_request_t request_barrier(Routine routine, shmem_team_t team);
shmemx_request_t start_broadcast(Routine routine, shmem_team_t team, void *dest, const void *source,
                                 Elements elements, int root);
shmemx_request_t start_alltoall(Routine routine, shmem_team_t team, void *dest, const void *source,
                                Elements per_pe);
shmemx_request_t start_reduce(Routine routine, shmem_team_t team, void *dest, const void *source,
                              std::size_t count, const p2p::Reduction &reduction);

template <class T>
shmemx_request_t request_broadcast(Routine routine, shmem_team_t team, void *dest,
                                   const void *source, std::size_t count, int root) {
  return start_broadcast(routine, team, dest, source, {count, sizeof(T)}, root);
}

template <class T>
shmemx_request_t request_alltoall(Routine routine, shmem_team_t team, void *dest,
                                  const void *source, std::size_t count) {
  return start_alltoall(routine, team, dest, source, {count, sizeof(T)});
}

template <class T, ReduceOp Op>
shmemx_request_t request_reduce(Routine routine, shmem_team_t team, T *dest, const T *source,
                                std::size_t count) {
  return start_reduce(routine, team, dest, source, count, collectives::reduction<T, Op>);
}

int request_test(Routine routine, shmemx_request_t *request, shmemx_status_t *status);
void request_wait(Routine routine, shmemx_request_t *request, shmemx_status_t *status);
std::size_t request_wait_any(Routine routine, shmemx_request_t *requests, std::size_t count,
                             shmemx_status_t *status);
void request_wait_all(Routine routine, shmemx_request_t *requests, std::size_t count,
                      shmemx_status_t *statuses);
int request_cancel(Routine routine, shmemx_request_t *request);
void progress(Routine routine);

} // namespace weft::api
