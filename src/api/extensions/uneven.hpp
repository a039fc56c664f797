// All-to-all with blocks of any sizes: Cray's routines, and the exchange.
#pragma once

#include "api/collective_call.hpp"

namespace weft::api {

// What a PE sends: a block for each rank, somewhere in one buffer.
struct Outgoing {
  const void *source;
  const std::size_t *offsets;
  const std::size_t *sizes;
};

void alltoall_placed(CollectiveCall &&call, void *target, const std::size_t *offsets,
                     std::size_t *sizes, Outgoing outgoing);
void alltoall_packed(CollectiveCall &&call, void *target, std::size_t room, std::size_t *size,
                     Outgoing outgoing);

// A team's pSync is not used.
inline CollectiveCall crays_call(Routine routine, shmem_team_t team, const long *) {
  return {routine, team};
}
inline CollectiveCall crays_call(Routine routine, int start, int log_stride, int size,
                                 const long *sync) {
  return {routine, start, log_stride, size, sync};
}

void alltoallv(Routine routine, void *target, const std::size_t *t_offsets, std::size_t *t_sizes,
               const void *source, const std::size_t *s_offsets, const std::size_t *s_sizes,
               auto... group) {
  alltoall_placed(crays_call(routine, group...), target, t_offsets, t_sizes,
                  {source, s_offsets, s_sizes});
}

void alltoallv_packed(Routine routine, void *target, std::size_t target_len, std::size_t *t_size,
                      const void *source, const std::size_t *s_offsets, const std::size_t *s_sizes,
                      auto... group) {
  alltoall_packed(crays_call(routine, group...), target, target_len, t_size,
                  {source, s_offsets, s_sizes});
}

void *exchange_blocks(Routine routine, shmem_team_t team, const void *const *sources,
                      const std::size_t *sizes, std::size_t *received_sizes);

} // namespace weft::api
