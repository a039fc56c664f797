// Memory beyond the world's heap, and addresses as other PEs see them.
#pragma once

#include "base/error.hpp"

#include <weft/extensions.h>

namespace weft::api {

void *team_malloc(Routine routine, shmem_team_t team, std::size_t size);
void team_free(Routine routine, shmem_team_t team, void *block);
void heap_info(Routine routine, std::size_t *size, std::size_t *used);

void *addr_on_pe(Routine routine, const void *address, int pe);
void *addr_from_pe(Routine routine, const void *address, int pe);

int region_register(Routine routine, void *buffer, std::size_t size, shmemx_region_t *region);
void deregister(Routine routine, const shmemx_region_t *region);
void region_put(Routine routine, const shmemx_region_t *region, std::size_t offset,
                const void *source, std::size_t size);
void region_get(Routine routine, void *dest, const shmemx_region_t *region, std::size_t offset,
                std::size_t size);

} // namespace weft::api
