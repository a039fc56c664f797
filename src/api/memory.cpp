#include "api/memory.hpp"

#include "api/common.hpp"
#include "memory/executable.hpp"

namespace weft::api {
namespace {

using Fill = runtime::Heap::Fill;

// Completes this PE's operations, so that the heap's exchange is a full barrier.
void *with_heap(Routine routine, auto action) {
  runtime::Runtime &runtime = running(routine);
  runtime::default_context().quiet_for_barrier(routine);
  return action(*runtime.heap, runtime.call_world(routine));
}

void *allocate(Routine routine, std::size_t size, std::size_t alignment, Fill fill) {
  return with_heap(routine, [&](runtime::Heap &heap, runtime::Call &&world) -> void * {
    if (size == 0)
      return nullptr;
    if (is_checked())
      program::allocates(world, size, alignment, fill == Fill::zero);
    void *block = heap.allocate(std::move(world), size, alignment, fill);
    if (is_checked())
      program::has_allocated(routine, nullptr, block, size);
    return block;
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
    if (is_checked())
      program::resizes(world, block, size);
    void *resized = nullptr;
    if (size > 0)
      resized = heap.reallocate(std::move(world), block, size);
    else
      heap.free(std::move(world), block);
    if (is_checked())
      program::has_allocated(routine, block, resized, size);
    return resized;
  });
}

// Destructors that a global exit runs may free their blocks, and still have other work to do.
void heap_free(Routine routine, void *block) {
  if (block && !running(routine).global_exit.has_begun())
    heap_realloc(routine, block, 0);
}

void *ptr(Routine routine, const void *address, int pe) {
  if (std::byte *mapped = shortcut(SHMEM_CTX_DEFAULT, address, 1, pe)) [[likely]]
    return mapped;
  return team_ptr(routine, SHMEM_TEAM_WORLD, address, pe);
}

void *team_ptr(Routine routine, shmem_team_t team, const void *address, int pe) try {
  const runtime::Team *found = running(routine).teams.find(routine, team);
  if (!found || pe < 0 || pe >= found->members.size())
    return nullptr;
  const rma::Paths &paths = running(routine).wiring.paths;
  if (const auto location = paths.locate_on(found->members[pe], address)) {
    std::byte *mapped = paths.mapping_of(found->members[pe], *location);
    if (is_checked() && mapped && found->members[pe] != paths.me)
      program::gets_pointer_into(found->members[pe]);
    return mapped;
  }
  const WorldPe target = found->members[pe];
  if (!paths.host.index_of(target) || !memory::executable().holds_constant(address, 1) ||
      !paths.reaches_constant(target, address))
    return nullptr;
  const auto copy = target == paths.me ? std::nullopt : rma::Paths::locate_constant(address);
  return copy ? paths.mapping_of(target, *copy) : const_cast<void *>(address);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

int addr_accessible(Routine routine, const void *address, int pe) try {
  const rma::Paths &paths = running(routine).wiring.paths;
  if (pe < 0 || pe >= paths.job_size)
    return 0;
  const auto location = paths.locate_on(WorldPe(pe), address);
  return location ? paths.reaches(WorldPe(pe), *location)
                  : memory::executable().holds_constant(address, 1) &&
                        paths.reaches_constant(WorldPe(pe), address);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

} // namespace weft::api
