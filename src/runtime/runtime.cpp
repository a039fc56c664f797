#include "runtime/runtime.hpp"

#include "base/shortage.hpp"
#include "collectives/collectives.hpp"

namespace weft::runtime {

constinit Global global;

Runtime::Runtime(job::Job &job, comm::Observer &observer)
    : wiring(job, global.segments, observer), global_exit(wiring),
      teams(wiring.paths, default_context()), overrides(wiring.settings.collectives) {
  if (!wiring.fabric)
    return;
  wiring.fabric->start();
  // Not by throwing, which would take this object from under its threads.
  if (const std::string_view lack = shortage(); !lack.empty())
    fail("libfabric", "there is no room for connections: {}", lack);
}

void Runtime::prepare_for_call(Routine routine) {
  if (global_exit.has_begun())
    GlobalExit::abandon_caller();
  deferred.make();
  default_context().check_open(routine); // One of those may have been the last finalize.
}

void Runtime::meet(Routine routine) {
  if (wiring.fabric) {
    Call world = call_world(routine);
    teams.learn_hosts(collectives::gather_all(world, wiring.host.neighbours().front()));
  }

  // PEs that chose different algorithms or modes would wait for each other for ever.
  const Settings &settings = wiring.settings;
  const auto own = std::array<std::size_t, 2>{overrides.fingerprint(),
                                              settings.check + 2U * settings.profile.empty() +
                                                  4U * settings.trace.empty()};
  Call world = call_world(routine);
  const auto least = collectives::agree(world, own, [](auto a, auto b) { return std::min(a, b); });
  if (least[0] != own[0])
    throw Error("SHMEM_COLLECTIVES must be the same on every PE");
  if (least[1] != own[1])
    throw Error("SHMEM_CHECK, SHMEM_PROFILE and SHMEM_TRACE must each be set on every PE or on "
                "none; mpirun passes a variable to other hosts only with -x");
  active_overrides = settings.collectives.empty() ? nullptr : &overrides;

  heap.emplace(call_world(routine), wiring.paths, global.segments[memory::heap_segment], settings);
  comm::block_before = [](const void *address) {
    Runtime *runtime = global.running;
    return runtime ? runtime->heap->block_before(address) : std::nullopt;
  };
  team_heap.emplace(wiring.paths, wiring.team_blocks, heap->area_for_teams());
}

} // namespace weft::runtime
