#include "api/extensions/memory.hpp"

#include "api/collective_call.hpp"
#include "api/extensions/messages.hpp"

namespace weft::api {
namespace {

// Completes this PE's operations, so that the exchange which follows is a full barrier.
runtime::Call begin_on_team(Routine routine, shmem_team_t team, std::size_t size) {
  runtime::Call call = running(routine).call(routine, member_of(routine, team));
  runtime::default_context().quiet_for_barrier(routine);
  if (is_checked())
    diagnose::check_same_call(call, size > 0 ? fmt::format("size {}", size) : "");
  note_meeting(call);
  return call;
}

memory::Bases segments_of(Routine routine, int pe) {
  runtime::default_context().check_pe(routine, pe);
  return running(routine).wiring.addresses.starts_of(WorldPe(pe));
}

} // namespace

void *team_malloc(Routine routine, shmem_team_t team, std::size_t size) {
  if (size == 0)
    return nullptr;
  return running(routine).team_heap->allocate(begin_on_team(routine, team, size), size);
}

void team_free(Routine routine, shmem_team_t team, void *block) {
  if (block && !running(routine).global_exit.has_begun())
    running(routine).team_heap->free(begin_on_team(routine, team, 0), block);
}

void heap_info(Routine routine, std::size_t *size, std::size_t *used) {
  const runtime::Heap &heap = *running(routine).heap;
  if (size)
    *size = heap.capacity();
  if (used)
    *used = heap.used();
}

void *addr_on_pe(Routine routine, const void *address, int pe) try {
  const memory::Bases theirs = segments_of(routine, pe);
  const rma::Paths &paths = running(routine).wiring.paths;
  const auto location = paths.locate_on(WorldPe(pe), address);
  return location && paths.reaches(WorldPe(pe), *location)
             ? theirs[location->segment] + location->offset
             : nullptr;
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void *addr_from_pe(Routine routine, const void *address, int pe) try {
  const memory::Bases theirs = segments_of(routine, pe);
  const rma::Paths &paths = running(routine).wiring.paths;
  const auto offset_there = [&](std::uint32_t segment) {
    return reinterpret_cast<std::uintptr_t>(address) -
           reinterpret_cast<std::uintptr_t>(theirs[segment]);
  };
  for (std::uint32_t segment = 0; segment < memory::segment_count; ++segment)
    if (paths.segments[segment].holds(offset_there(segment), 1) &&
        paths.reaches(WorldPe(pe), {segment, 0}))
      return paths.segments[segment].range().data() + offset_there(segment);
  return paths.team_blocks.own_address_of(WorldPe(pe), offset_there(memory::heap_segment));
} catch (const std::exception &error) {
  fail_on(routine, error);
}

int region_register(Routine routine, void *buffer, std::size_t size, shmemx_region_t *region) try {
  runtime::Regions &regions = running(routine).regions;
  pointee(routine, "region", region) = {};
  *region = regions.add(private_buffer(routine, "buffer", buffer, size));
  return 0;
} catch (const Error &error) {
  report(routine, error.what());
  return -1;
}

void deregister(Routine routine, const shmemx_region_t *region) {
  running(routine).regions.remove(routine, pointee(routine, "region", region));
}

void region_put(Routine routine, const shmemx_region_t *region, std::size_t offset,
                const void *source, std::size_t size) {
  const auto [owner, path] =
      running(routine).regions.put(routine, pointee(routine, "region", region), offset,
                                   private_buffer(routine, "source", source, size));
  Entry::add_transfer(size, owner, path);
  note_buffer(routine, Use::read, {static_cast<const std::byte *>(source), size});
}

void region_get(Routine routine, void *dest, const shmemx_region_t *region, std::size_t offset,
                std::size_t size) {
  const auto [owner, path] =
      running(routine).regions.get(routine, private_buffer(routine, "dest", dest, size),
                                   pointee(routine, "region", region), offset);
  Entry::add_transfer(size, owner, path);
  note_buffer(routine, Use::write, {static_cast<std::byte *>(dest), size});
}

} // namespace weft::api
