// Messages, in the job's own mailbox or under a team's tags.
#pragma once

#include "api/common.hpp"

#include <weft/extensions.h>

namespace weft::api {

// Checks an argument that may be any memory.
MutableBytes private_buffer(Routine routine, const char *name, const void *buffer,
                            std::size_t size);

// For the profile. `path` is the one that it takes between hosts.
inline void count_message(runtime::Runtime &runtime, std::size_t size, WorldPe to, rma::Path path) {
  if (is_observed()) [[unlikely]]
    Entry::add_transfer(size, to,
                        runtime.wiring.host.index_of(to) ? rma::Path::shared_memory : path);
}

void send(Routine routine, const void *source, std::size_t size, int pe);
void recv(Routine routine, void *dest, std::size_t size, int pe, shmemx_status_t *status);
int probe(Routine routine, int pe, shmemx_status_t *status);
shmemx_request_t request_send(Routine routine, const void *source, std::size_t size, int pe);
shmemx_request_t request_recv(Routine routine, void *dest, std::size_t size, int pe);

void team_send(Routine routine, shmem_team_t team, const void *source, std::size_t size, int pe,
               int tag);
void team_recv(Routine routine, shmem_team_t team, void *dest, std::size_t size, int pe, int tag,
               shmemx_status_t *status);
int team_probe(Routine routine, shmem_team_t team, int pe, int tag, shmemx_status_t *status);
shmemx_request_t team_request_send(Routine routine, shmem_team_t team, const void *source,
                                   std::size_t size, int pe, int tag);
shmemx_request_t team_request_recv(Routine routine, shmem_team_t team, void *dest, std::size_t size,
                                   int pe, int tag);

} // namespace weft::api
