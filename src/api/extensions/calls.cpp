#include "api/extensions/calls.hpp"

#include "am/termination.hpp"
#include "api/extensions/messages.hpp"
#include "base/text.hpp"
#include "collectives/collectives.hpp"
#include "collectives/operators.hpp"
#include "job/resources.hpp"
#include "runtime/lifecycle.hpp"

namespace weft::api {
namespace {

using runtime::Runtime;

// Keys that set the call barrier's parts apart from other collectives on the world.
enum CallBarrierKey : std::uint64_t { counting_wave = 2, leaving_together, last_wave };

bool run_handlers(Routine routine, Runtime &runtime) {
  if (!runtime.handlers.has_work())
    return false;
  const diagnose::Interlude interlude;
  return runtime.handlers.run(routine);
}

void serve_until(Routine routine, Runtime &runtime, auto &&condition, auto &&explain) {
  progress::Engine &engine = runtime.wiring.engine;
  const p2p::Receiver::RunningCalls running(runtime.wiring.receiver);
  while (!condition())
    if (run_handlers(routine, runtime))
      engine.attend();
    else
      engine.wait([&] { return runtime.handlers.has_work() || condition(); }, explain);
}

// Handlers that never stop making calls should get a report, and not the kernel's killer.
void check_backlog(std::size_t bytes, std::optional<std::size_t> limit) {
  const auto is_host_short = [] {
    constexpr std::size_t part_to_leave = 16;
    const job::GroupLimits group = job::read_group_limits();
    return job::available_memory(group) < job::usable_memory(group) / part_to_leave;
  };
  constexpr std::size_t least_to_blame = 32_MiB;
  if (limit ? bytes > *limit : bytes > least_to_blame && is_host_short())
    throw Error("the handlers make more calls than they run: {} of this PE's are waiting, and {}",
                format_size(bytes),
                limit ? "that is over SHMEM_BACKLOG_LIMIT" : "the host has no memory to spare");
}

// For each batch of new calls, a PE runs all that have come. So the further it falls behind, the
// less it adds.
void pace(Routine routine, Runtime &runtime, WorldPe to) {
  progress::Engine &engine = runtime.wiring.engine;
  calls::Sender &sender = runtime.wiring.calls;
  calls::Runner &handlers = runtime.handlers;
  const bool is_in_handler = handlers.is_running_here();
  const auto is_clear = [&] { return sender.is_clear(to, is_in_handler); };
  if (!is_clear()) {
    ++sender.waiters;
    serve_until(routine, runtime, is_clear, [&] {
      return Awaited{routine, fmt::format("for PE {} to run its calls", number(to))};
    });
    --sender.waiters;
  }
  engine.attend();
  if (const std::uint64_t turns = handlers.turns();
      !is_in_handler && !run_handlers(routine, runtime))
    engine.wait([&] { return !handlers.is_running() || handlers.turns() != turns; },
                [&] {
                  return Awaited{routine, "for another thread's handler to return"};
                });
}

// One wave, which this PE joins once it has nothing to do. It runs on a fiber, since a PE that has
// yet to join may be waiting for this one to run its calls.
am::Termination::Counts sum_counts(Routine routine, Runtime &runtime, CallBarrierKey key) {
  progress::Engine &engine = runtime.wiring.engine;
  do
    engine.attend();
  while (run_handlers(routine, runtime) || runtime.wiring.calls.flush());

  am::Termination::Counts sums{runtime.wiring.calls.made(), runtime.handlers.finished()};
  std::atomic<bool> is_done = false;
  engine.fibers.start(reinterpret_cast<std::uintptr_t>(&runtime.handlers), [&, routine, key] {
    Doorbell &doorbell = runtime.wiring.engine.doorbell;
    runtime::Call world = runtime.call_in_background(routine, runtime.teams.world(), key);
    collectives::reduce(world, mutable_bytes_of(sums).data(), bytes_of(sums),
                        collectives::reduction<std::uint64_t, ReduceOp::sum>);
    is_done = true;
    doorbell.ring();
  });
  serve_until(
      routine, runtime, [&] { return is_done.load(); },
      [&] {
        return Awaited{routine, "for the rest of the job"};
      });
  return sums;
}

void run_all_calls(Routine routine, Runtime &runtime, CallBarrierKey key) {
  am::Termination termination;
  while (!termination.is_shown_by(sum_counts(routine, runtime, key))) {
  }
}

void run_last_calls(Routine routine, Runtime &runtime) {
  run_all_calls(routine, runtime, last_wave);
  if (is_checked())
    program::has_run_all_calls();
}

} // namespace

int call_register(Routine routine, shmemx_handler_t handler, void *argument) {
  Runtime &runtime = running(routine);
  if (!handler)
    fail(routine, "handler is a null pointer");
  runtime::Call world = runtime.call_world(routine);
  if (is_checked())
    diagnose::check_same_call(world);
  note_meeting(world);
  runtime::before_ending(run_last_calls, handler);
  const void *state = argument;
  std::string origin = is_observed() ? program::registers_handler(handler, argument) : "";
  runtime.wiring.calls.open([limit = runtime.wiring.settings.backlog_limit](std::size_t bytes) {
    check_backlog(bytes, limit);
  });
  const int added = runtime.handlers.add(routine, {handler, argument, state, std::move(origin)});
  collectives::barrier(world);
  return added;
}

void call_deregister(Routine routine, int handler) {
  if (Runtime *runtime = runtime::global.running; runtime && !runtime->global_exit.has_begun())
    runtime->handlers.remove(routine, handler);
}

void call_slowly(int handler, const void *payload, std::size_t size, int pe, Routine routine) try {
  const Entry entry(routine, Activity::transfer);
  runtime::default_context().check_pe(routine, pe);
  Runtime &runtime = running(routine);
  if (!runtime.handlers.was_added(handler))
    runtime.handlers.fail_unknown(routine, handler);
  const Bytes bytes = private_buffer(routine, "payload", payload, size);
  count_message(runtime, size, WorldPe(pe), rma::Path::batch);
  note_buffer(routine, Use::read, bytes);
  if (is_checked())
    program::sends(routine, WorldPe(pe), am::call_tag);
  if (runtime.wiring.calls.append(WorldPe(pe), handler, bytes))
    pace(routine, runtime, WorldPe(pe));
} catch (const std::exception &error) {
  fail_on(routine, error);
}

int call_poll(Routine routine) {
  Runtime &runtime = running(routine);
  const p2p::Receiver::RunningCalls running_calls(runtime.wiring.receiver);
  if (runtime.handlers.has_work())
    runtime.wiring.engine.attend();
  else
    wait_briefly();
  return run_handlers(routine, runtime);
}

void await_reply(Routine routine, const int *has_come, int pe) {
  Runtime &runtime = running(routine);
  if (runtime.handlers.is_running_here())
    fail(routine, "a handler cannot wait for a reply, since the reply could run only after the "
                  "handler had returned; use then()");
  runtime.wiring.calls.flush();
  serve_until(
      routine, runtime, [&] { return __atomic_load_n(has_come, __ATOMIC_ACQUIRE) != 0; },
      [&] {
        return Awaited{routine, fmt::format("for PE {} to run its call, as it would in "
                                            "call_poll or call_barrier",
                                            pe)};
      });
}

// No handler runs in the barrier at the end, so a call that a PE makes after this routine waits
// until its target has left it too.
void call_barrier(Routine routine) {
  Runtime &runtime = running(routine);
  runtime.prepare_for_call(routine);
  run_all_calls(routine, runtime, counting_wave);
  runtime::default_context().quiet_for_barrier(routine);
  runtime::Call world = runtime.call(routine, runtime.teams.world(), leaving_together);
  if (is_checked())
    program::has_run_all_calls();
  note_meeting(world);
  collectives::barrier(world);
}

} // namespace weft::api
