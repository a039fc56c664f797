#include "runtime/runtime.hpp"

#include "collectives/collectives.hpp"

namespace weft::runtime {

constinit Global global;

Runtime::Runtime(job::Job &job)
    : wiring(job, global.segments), global_exit(wiring), teams(wiring.paths, default_context()),
      overrides(wiring.settings.collectives) {
  if (wiring.fabric)
    wiring.fabric->start();
}

void Runtime::meet(Routine routine) {
  if (wiring.fabric) {
    Call world = call_world(routine);
    teams.learn_hosts(collectives::gather_all(world, wiring.host.neighbours().front()));
  }

  // PEs that chose different algorithms would wait for each other for ever.
  Call world = call_world(routine);
  const std::size_t own = overrides.fingerprint();
  if (collectives::agree(world, own, [](auto a, auto b) { return std::min(a, b); }) != own)
    throw Error("SHMEM_COLLECTIVES must be the same on every PE");
  active_overrides = wiring.settings.collectives.empty() ? nullptr : &overrides;

  heap.emplace(call_world(routine), wiring.paths, global.segments[memory::heap_segment]);
}

} // namespace weft::runtime
