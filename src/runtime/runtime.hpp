// The library's state, and the one global through which the entry points find it.
#pragma once

#include "calls/runner.hpp"
#include "collectives/table.hpp"
#include "rma/triggers.hpp"
#include "runtime/deferred_calls.hpp"
#include "runtime/files.hpp"
#include "runtime/global_exit.hpp"
#include "runtime/heap.hpp"
#include "runtime/regions.hpp"
#include "runtime/requests.hpp"
#include "runtime/team_heap.hpp"
#include "runtime/teams.hpp"

namespace weft::runtime {

// Made by the first init, and never destroyed.
struct Runtime {
  Runtime(job::Job &job, rma::Observer &observer);

  // Collective, at the first init: learns what takes more than the launcher's exchange.
  void meet(Routine routine);

  // Begins a collective call on one of the program's threads.
  Call call(Routine routine, const Team &team, std::uint64_t key = 0) {
    if (global_exit.has_begun() || deferred.any() || handlers.is_running()) [[unlikely]]
      prepare_for_call(routine);
    return {routine, wiring, active_overrides, team, key, true};
  }
  // The same on a fiber.
  Call call_in_background(Routine routine, const Team &team, std::uint64_t key = 0) {
    return {routine, wiring, active_overrides, team, key, false};
  }
  Call call_world(Routine routine) { return call(routine, teams.world()); }
  void prepare_for_call(Routine routine);
  void learn_hosts(Routine routine);

  Wiring wiring;
  Files files{wiring.engine, wiring.host.own().exit_signs().writable_files};
  LastWrites last_writes{wiring, files};
  GlobalExit global_exit;
  Teams teams;
  const collectives::Overrides overrides;
  p2p::Mailbox mailbox{wiring.receiver, wiring.exchanger};
  calls::Runner handlers{wiring.receiver};
  rma::Triggers triggers;
  Requests requests;
  DeferredCalls deferred;
  Regions regions{wiring.paths};

  // These are set by meet().
  const collectives::Overrides *active_overrides = nullptr;
  std::optional<Heap> heap;
  std::optional<TeamHeap> team_heap;
};

// What the hot path reads has a fixed address, and is valid before any constructor has run.
struct Global {
  memory::Segments segments;
  weft_context predefined_contexts[2] = { // By the handle's number.
      weft_context("ctx is SHMEM_CTX_INVALID"), weft_context("called before shmem_init")};
  std::atomic<Runtime *> running = nullptr; // From init to the last finalize.
};
static_assert(std::is_trivially_destructible_v<Global>, "the program's threads may outlast it");

[[gnu::visibility("hidden")]] extern constinit Global global;

inline weft_context &context(shmem_ctx_t handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  return number < std::size(global.predefined_contexts) ? global.predefined_contexts[number]
                                                        : *handle;
}

inline weft_context &default_context() { return context(SHMEM_CTX_DEFAULT); }

// Fails, saying why, unless the library is initialised.
inline Runtime &running(Routine routine) {
  Runtime *runtime = global.running;
  if (!runtime) [[unlikely]]
    fail_with(routine, default_context().why_closed());
  return *runtime;
}

} // namespace weft::runtime
