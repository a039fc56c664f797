// Allocation, and questions about symmetric addresses.
#pragma once

#include "base/error.hpp"

#include <weft/constants.h>

namespace weft::api {

void *heap_malloc(Routine routine, std::size_t size);
void *heap_malloc_with_hints(Routine routine, std::size_t size, long hints);
void *heap_calloc(Routine routine, std::size_t count, std::size_t size);
void *heap_align(Routine routine, std::size_t alignment, std::size_t size);
void *heap_realloc(Routine routine, void *block, std::size_t size);
void heap_free(Routine routine, void *block);

void *ptr(Routine routine, const void *address, int pe);
void *team_ptr(Routine routine, shmem_team_t team, const void *address, int pe);
int addr_accessible(Routine routine, const void *address, int pe);

} // namespace weft::api
