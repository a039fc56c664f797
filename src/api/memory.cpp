#include "api/memory.hpp"

#include "api/common.hpp"
#include "collectives/collectives.hpp"
#include "diagnose/check/agreement.hpp"
#include "diagnose/check/checker.hpp"
#include "diagnose/check/warning.hpp"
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

void *noted(Routine routine, void *block, std::size_t size) {
  if (modes.checker && block)
    modes.checker->objects.note_allocated(block, size, Entry::site());
  if (modes.races) // Or another PE could race on the block before its own PE can name it.
    collectives::barrier(running(routine).call_world(routine));
  return block;
}

void note_pointer(WorldPe pe) {
  modes.checker->network.note_pointer();
  if (modes.races) {
    modes.races->program.note_pointer(pe);
    modes.races->caller(); // The hooks may have taken that memory for private.
  }
}

void check_allocation(runtime::Call &world, std::size_t size, std::size_t alignment, Fill fill) {
  diagnose::check_same_call(
      world,
      fmt::format("size {}{}", size,
                  alignment == 1 ? "" : fmt::format(", alignment {}", alignment)),
      fill == Fill::zero ? "calloc" : "malloc");
  note_meeting(world);
  if (alignment != 1 && (!std::has_single_bit(alignment) || alignment < sizeof(void *)))
    diagnose::warn(world.routine(),
                   "alignment must be a power of two, and a multiple of sizeof(void *)");
}

void check_release(runtime::Call &world, const runtime::Heap &heap, void *block, std::size_t size) {
  modes.checker->objects.check(world.routine(), {"ptr", block}, 1);
  if (heap.complaint_about(block)) // The heap is about to say why.
    return;
  diagnose::check_same_call(
      world,
      fmt::format("the block at offset {}{}",
                  runtime::global.segments[memory::heap_segment].offset_of(block),
                  size == 0 ? "" : fmt::format(", size {}", size)),
      "realloc");
  note_meeting(world);
}

void *allocate(Routine routine, std::size_t size, std::size_t alignment, Fill fill) {
  return with_heap(routine, [&](runtime::Heap &heap, runtime::Call &&world) -> void * {
    if (size == 0)
      return nullptr;
    if (modes.checker)
      check_allocation(world, size, alignment, fill);
    return noted(routine, heap.allocate(std::move(world), size, alignment, fill), size);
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
    if (modes.checker)
      check_release(world, heap, block, size);
    void *resized = nullptr;
    if (size > 0)
      resized = heap.reallocate(std::move(world), block, size);
    else
      heap.free(std::move(world), block);
    if (modes.checker && (size == 0 || (resized && resized != block)))
      modes.checker->objects.note_freed(block, Entry::site());
    return noted(routine, resized, size);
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
    if (modes.checker && mapped && found->members[pe] != paths.me)
      note_pointer(found->members[pe]);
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
