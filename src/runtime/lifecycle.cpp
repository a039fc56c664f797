#include "runtime/lifecycle.hpp"

#include "base/environment.hpp"
#include "base/kept_descriptor.hpp"
#include "base/shortage.hpp"
#include "base/thread_sanitizer.hpp"
#include "base/threads.hpp"
#include "base/tripwire.hpp"
#include "collectives/collectives.hpp"
#include "fabric/ofi/tuning.hpp"
#include "runtime/announcements.hpp"
#include "runtime/inline_layout.hpp"
#include "runtime/leftovers.hpp"
#include "runtime/runtime.hpp"

#include <dlfcn.h>

#include <set>

namespace weft::runtime {
namespace {

using Event = LauncherNotice::Event;

constinit struct {
  std::mutex lock;
  job::Job *job = nullptr; // These two are never destroyed.
  Runtime *runtime = nullptr;
  Diagnostics *diagnostics = nullptr;
  int depth = 0;
  std::atomic<int> thread_level = SHMEM_THREAD_SINGLE;
  std::atomic<bool> is_thread_level_stated = false;
  std::optional<int> exit_status;
  std::atomic<RunCalls> run_calls = nullptr; // Null unless calls may be left to run.
  bool is_exiting = false;                   // Known only once a handler has been registered.
  bool is_unloading = false;
  bool is_forked_child = false;
} life;

constexpr const char *in_forked_child = "called in a forked child, which is not a PE";

void disown_in_child() {
  life.is_forked_child = true;
  global.running = nullptr;
  life.runtime->teams.disown_contexts(in_forked_child);
  publish_layout(default_context(), global.segments);
  life.runtime->wiring.host.disown();
}

// Between a finalize and the next init, the program may do as it likes with descriptors.
void watch_descriptors(const Wiring &wiring) {
  // libfabric's connections take low numbers, so a loop that closes only those must be noticed too.
  tripwire::set(wiring.fabric ? STDERR_FILENO + 1 : high_descriptor(), [] {
    if (global.running && !life.runtime->global_exit.has_begun())
      fail_descriptor_closed();
  });
}

// A provider may crash if it cannot open a descriptor for a peer. So nothing polls until the rest
// of init has taken its own, and has left room.
void start_serving(Wiring &wiring) {
  if (wiring.fabric) {
    wiring.fabric->start();
    if (const std::string_view lack = shortage(); !lack.empty())
      fail("libfabric", "there is no room for connections: {}", lack);
  }
  wiring.engine.thread.allow();
}

void check_descriptors() {
  if (tripwire::is_cut())
    fail_descriptor_closed();
}

void join_job(Routine routine, const shmemx_init_attr_t *attributes) {
  check_descriptors();
  const bool is_first = !life.job;
  // Without the launcher's variables, each PE would take itself for a job of one.
  const EnvironmentOverlay as_launched(is_first ? cleared_environment()
                                                : std::span<const std::string>());
  if (is_first) {
    life.job = new job::Job(attributes);
    label_messages(number(life.job->me()));
  }
  life.job->notify(Event::joined);
  if (is_first) {
    allow_more_open_files(3L * life.job->size()); // A connection each way, and a lifeline.
    life.runtime = new Runtime(*life.job, *life.diagnostics);
    watch_descriptors(life.runtime->wiring);
    start_serving(life.runtime->wiring);
    pthread_atfork(nullptr, nullptr, disown_in_child);
    on_exit([](int status, void *) { life.exit_status = status & 0xff; }, nullptr);
  }

  Runtime &runtime = *life.runtime;
  if (runtime.wiring.fabric)
    runtime.wiring.fabric->expect_departures(false);
  runtime.teams.open();
  if (is_first) {
    runtime.meet(routine);
    announce_start(routine, runtime);
  } else {
    collectives::barrier(runtime.call_world(routine));
  }
  life.diagnostics->on_joined(routine, runtime);
  publish_layout(default_context(), global.segments);
  global.running = &runtime;
}

// The handlers may call the library, so the caller must not hold the lock.
void finish_calls(Routine routine, Runtime &runtime) {
  if (!life.run_calls)
    return;
  check_descriptors();
  runtime.prepare_for_call(routine);
  life.diagnostics->on_ending(routine);
  runtime.wiring.exchanger.departures.announce_finalize(); // A PE may be in some other collective.
  runtime.handlers.distrust(life.is_exiting ? own_stack() : Bytes());
  life.run_calls.exchange(nullptr)(routine, runtime);
  runtime.handlers.distrust({});
}

// An exit handler. The library's destructor would be too late for the calls: by then the program's
// static objects have been destroyed.
void finish_calls_at_exit(int status, void *) try {
  life.is_exiting = true;
  Runtime *runtime = global.running;
  if ((status & 0xff) != 0 || !runtime || !life.run_calls || runtime->global_exit.has_begun())
    return;
  flush_output(); // If another PE fails while this one waits, the launcher kills it.
  runtime->deferred.make();
  finish_calls("exit", *runtime);
} catch (const std::exception &error) {
  fail_on("exit", error);
}

bool is_last_finalize() {
  const std::lock_guard guard(life.lock);
  return life.depth == 1;
}

// Collective. Afterwards, no message that has been sent can turn up in a later init.
void deliver_last_messages(Routine routine, Runtime &runtime) {
  Wiring &wiring = runtime.wiring;
  wait_until([&] { return wiring.engine.serve_other_pes(), !wiring.messenger.holds_messages(); });
  if (wiring.network)
    wiring.network->flush_messages();
  // With a key of its own, this cannot be mistaken for a barrier that another PE is still in.
  collectives::barrier(runtime.call(routine, runtime.teams.world(), 1));
}

// Returns once every PE has completed its operations, and needs nothing more from this one.
void leave_job(Routine routine, Runtime &runtime, bool is_exiting) {
  check_descriptors();
  Wiring &wiring = runtime.wiring;
  end_triggers(routine, runtime.triggers);
  runtime.requests.cancel_all();
  runtime.files.drain_all(routine);
  wait_for_others([&] { return !wiring.engine.fibers.has_tasks(); },
                  [&] {
                    return Awaited{routine, "for a request that was never completed"};
                  });
  runtime.teams.quiet_every_context(routine);
  life.diagnostics->on_leaving(routine);
  wiring.exchanger.departures.announce_finalize();
  const bool has_dropped_calls = wiring.calls.clear();

  deliver_last_messages(routine, runtime);
  if (wiring.messenger.may_relay()) // The first round has brought those only as far as a partner.
    deliver_last_messages(routine, runtime);
  runtime.files.abandon_all(routine);
  report_unreceived(routine, wiring.receiver);
  const bool has_late_calls = has_dropped_calls || runtime.handlers.has_work();
  life.diagnostics->on_all_leaving(routine);
  announce_counters(routine, runtime);
  if (has_late_calls)
    fail(routine, "remote calls that were made after a PE began to end have not run; an exit "
                  "handler or a destructor that makes calls must end with shmemx_call_barrier");

  if (wiring.fabric) {
    // Or a last datagram might be sent again later, to a PE that has gone.
    if (fabric::Network &network = *wiring.network;
        !is_exiting && fabric::Stream::fits_datagram(network.transport(), 0))
      network.flush_messages();
    // This PE's last messages may still be on their way, and would die with it.
    wiring.fabric->expect_departures(true);
    wiring.job.synchronise(is_exiting);
    // The program may now close every descriptor. PMIx's thread, which has just ended that barrier,
    // would fail for ever if it went back to sleep after that.
    if (!is_exiting)
      let_library_threads_settle();
  }
  wiring.job.notify(Event::left);
}

} // namespace

void init(Routine routine, std::optional<int> thread_level, Diagnostics &(*diagnostics)(),
          const shmemx_init_attr_t *attributes) {
  if (life.is_forked_child)
    fail_with(routine, in_forked_child);
  if (Runtime *runtime = global.running)
    runtime->deferred.make();
  const std::lock_guard guard(life.lock);
  const bool is_nested = life.depth > 0;
  life.thread_level = std::max(is_nested ? life.thread_level.load() : SHMEM_THREAD_SINGLE,
                               thread_level.value_or(SHMEM_THREAD_MULTIPLE));
  life.is_thread_level_stated = thread_level || (is_nested && life.is_thread_level_stated);
  if (!life.job) // Before any thread of the library's, which could pass for the program's.
    memory::share_globals_again();
  fabric::end_early_tuning();
  life.diagnostics = &diagnostics();
  if (attributes && life.job)
    life.job->rejoin(*attributes, is_nested);
  if (life.depth++ == 0)
    join_job(routine, attributes);
}

void finalize(Routine routine) try {
  // A child's exit handlers, or those that a global exit runs, may well call this.
  if (life.is_forked_child || (life.runtime && life.runtime->global_exit.has_begun()))
    return;
  if (Runtime *runtime = global.running)
    runtime->deferred.make();
  if (life.run_calls && is_last_finalize())
    finish_calls(routine, *life.runtime);
  const std::lock_guard guard(life.lock);
  if (life.runtime && life.depth == 0)
    return;
  Runtime &runtime = running(routine);
  if (--life.depth > 0) {
    default_context().quiet_for_barrier(routine);
    life.diagnostics->on_inner_finalize(routine);
    collectives::barrier(runtime.call_world(routine));
    return;
  }
  leave_job(routine, runtime, life.is_unloading);
  global.running = nullptr;
  runtime.teams.close("called after shmem_finalize");
  publish_layout(default_context(), global.segments);
  runtime.requests.clear();
  runtime.wiring.receiver.discard_unreceived();
  runtime.handlers.clear();
  runtime.regions.clear();
  runtime.team_heap->clear();
  runtime.heap->clear();
} catch (const std::exception &error) {
  fail_on(routine, error);
}

// Exit handlers and static destructors run newest first. So the calls run before the end of every
// static object that existed when a handler was first registered.
void before_ending(RunCalls run_calls, shmemx_handler_t handler) {
  static auto &known = *new std::set<shmemx_handler_t>;
  const std::lock_guard guard(life.lock);
  life.run_calls = run_calls;
  if (known.insert(handler).second)
    on_exit(finish_calls_at_exit, nullptr);
}

int thread_level() { return life.thread_level; }
bool is_thread_level_stated() { return life.is_thread_level_stated; }

void global_exit(int status) {
  if (life.runtime && !life.is_forked_child) {
    const bool can_talk = global.running && !life.runtime->global_exit.has_begun();
    if (can_talk)
      status = life.runtime->last_writes.store(status);
    life.runtime->global_exit.lead(can_talk ? life.diagnostics->on_global_exit(status) : status);
  }
  thread_sanitizer::before_exit();
  std::exit(status);
}

const job::Job &identity(Routine routine) {
  if (!life.job)
    fail_with(routine, default_context().why_closed());
  return *life.job;
}

void on_load() {
  remember_environment();
  fabric::begin_early_tuning();
  BiasedLock::allow_owners();
  if (thread_id() == getpid())
    exit_with_last_program_thread();
  // The program is an interpreter, with threads, unless it was itself linked with this library.
  if (dlsym(dlopen(nullptr, RTLD_LAZY), "pshmem_init"))
    memory::share_globals();
}

void on_unload() try {
  if (!life.runtime || life.is_forked_child)
    return;
  Runtime &runtime = *life.runtime;
  life.is_unloading = true;
  bool is_orderly = !global.running || runtime.global_exit.has_begun();
  if (!is_orderly && life.exit_status == 0) {
    flush_output(); // If another PE fails while this one waits, the launcher kills it.
    runtime.deferred.make();
    if (global.running) {
      finish_calls("exit", runtime);
      leave_job("exit", runtime, true);
    }
    is_orderly = true;
  } else if (!is_orderly && !tripwire::is_cut()) {
    flush_output();
    runtime.last_writes.store(EXIT_FAILURE);
  }
  life.diagnostics->on_unload(!is_orderly);
  // libfabric is about to be unloaded under the progress thread.
  if (runtime.wiring.fabric && !tripwire::is_cut()) {
    runtime.wiring.fabric->expect_departures(true);
    runtime.wiring.engine.thread.stop();
    runtime.wiring.fabric->close();
  }
  if (is_orderly) // Otherwise the launcher must see this PE's end as a failure.
    runtime.wiring.job.disconnect();
  // Not at finalize already, since the program may have had other results to save after that.
  if (runtime.files.has_lost_data() && life.exit_status == 0) {
    if (runtime.global_exit.has_begun()) // oshrun has been told a status of 0.
      runtime.wiring.job.notify(Event::global_exit, EXIT_FAILURE);
    flush_output();
    _exit(EXIT_FAILURE);
  }
} catch (const std::exception &error) {
  fail_on("exit", error);
}

} // namespace weft::runtime
