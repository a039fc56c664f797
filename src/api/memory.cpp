#include "api/memory.hpp"

#include "api/common.hpp"
#include "memory/executable.hpp"

namespace weft::api {
namespace {

using Fill = runtime::Heap::Fill;

// Completes this PE's operations, so that the heap's exchange is a full barrier.
void *with_heap(Routine routine, auto action) try {
  runtime::Runtime &runtime = running(routine);
  runtime::default_context().quiet_for_barrier(routine);
  return action(*runtime.heap, runtime.call_world(routine));
} catch (const std::exception &error) {
  fail_with(routine, error.what());
}

void *allocate(Routine routine, std::size_t size, std::size_t alignment, Fill fill) {
  return with_heap(routine, [&](runtime::Heap &heap, runtime::Call &&world) {
    return size == 0 ? nullptr : heap.allocate(std::move(world), size, alignment, fill);
  });
}

} // namespace

void *heap_malloc(Routine routine, std::size_t size) {
  return allocate(routine, size, 1, Fill::anything);
}

// Any block serves as well as another for atomics and signals.
void *heap_malloc_with_hints(Routine routine, std::size_t size, long) {
  return heap_malloc(routine, size);
}

void *heap_calloc(Routine routine, std::size_t count, std::size_t size) {
  return allocate(routine, saturating_product(count, size), 1, Fill::zero);
}

void *heap_align(Routine routine, std::size_t alignment, std::size_t size) {
  return allocate(routine, size, alignment, Fill::anything);
}

void *heap_realloc(Routine routine, void *block, std::size_t size) {
  if (!block)
    return heap_malloc(routine, size);
  return with_heap(routine, [&](runtime::Heap &heap, runtime::Call &&world) -> void * {
    if (size > 0)
      return heap.reallocate(std::move(world), block, size);
    heap.free(std::move(world), block);
    return nullptr;
  });
}

void heap_free(Routine routine, void *block) {
  if (block)
    heap_realloc(routine, block, 0);
}

void *ptr(Routine routine, const void *address, int pe) {
  if (std::byte *mapped = shortcut(SHMEM_CTX_DEFAULT, address, 1, pe)) [[likely]]
    return mapped;
  return team_ptr(routine, SHMEM_TEAM_WORLD, address, pe);
}

void *team_ptr(Routine routine, shmem_team_t team, const void *address, int pe) {
  const runtime::Team *found = running(routine).teams.find(routine, team);
  if (!found || pe < 0 || pe >= found->members.size())
    return nullptr;
  const comm::Paths &paths = running(routine).wiring.paths;
  if (const auto location = paths.segments.locate(address, 1))
    return paths.mapping_of(found->members[pe], *location);
  const bool is_neighbour = paths.host.index_of(found->members[pe]).has_value();
  return is_neighbour && memory::executable().holds_constant(address, 1)
             ? const_cast<void *>(address)
             : nullptr;
}

int addr_accessible(Routine routine, const void *address, int pe) {
  const comm::Paths &paths = running(routine).wiring.paths;
  if (pe < 0 || pe >= paths.job_size)
    return 0;
  const auto location = paths.segments.locate(address, 1);
  return location ? paths.reaches(WorldPe(pe), *location)
                  : memory::executable().holds_constant(address, 1);
}

} // namespace weft::api
