#include "diagnose/diagnostics.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "base/thread_sanitizer.hpp"
#include "collectives/collectives.hpp"
#include "diagnose/check/agreement.hpp"
#include "diagnose/check/checker.hpp"
#include "diagnose/deadlock.hpp"
#include "diagnose/entry.hpp"
#include "diagnose/profile/profiler.hpp"
#include "diagnose/race/detector.hpp"
#include "diagnose/stack.hpp"
#include "diagnose/whereabouts.hpp"
#include "job/mpi.hpp"
#include "runtime/runtime.hpp"

namespace weft::diagnose {
namespace {

// How long a profile, or reports of races, may hold these up. oshrun waits only 3 s for the first.
constexpr std::chrono::seconds time_before_whereabouts(2), time_before_global_exit(20);

// A handler that is registered by a destructor runs after all the other destructors.
void exit_with_failure_at_last() {
  on_exit(
      [](int status, void *) {
        if (status == 0) {
          flush_output();
          _exit(EXIT_FAILURE);
        }
      },
      nullptr);
}

class Parts final : public runtime::Diagnostics, StallObserver {
public:
  Parts() {
    answer_whereabouts(stalls_, objects_, [this] {
      const auto deadline = Clock::now() + time_before_whereabouts;
      if (race::Detector *races = open_races_)
        races->report_before_kill(time_before_whereabouts);
      if (Profiler *profiler = open_profiler_; profiler && me() == 0)
        profiler->publish_early(deadline - Clock::now());
    });
  }

  void on_joined(Routine routine, runtime::Runtime &runtime) override {
    if (!std::exchange(runtime_, &runtime))
      start(routine);
    stalls_.set_leaving(false);
    needs_finalize_ = lowercase(routine) != "start_pes";
    if (checker_) {
      checker_->threads.on_init();
      channel_->set_prompt(true);
    }
    if (races_) {
      races_->open();
      open_races_ = &*races_;
    }
    if (profiler_) {
      profiler_->start_clock();
      open_profiler_ = &*profiler_;
    }
  }

  void on_inner_finalize(Routine routine) override {
    runtime::Call world = runtime_->call_world(routine);
    if (checker_)
      check_same_sync(world);
    if (races_)
      races_->meet(world);
  }

  void on_ending(Routine routine) override {
    if (stalls_.is_leaving())
      return;
    stalls_.set_leaving(true);
    if (races_ && race::instrumentation()) // The others may never come.
      race::instrumentation()->flush();
    if (profiler_)
      profiler_->begin(last_call_ = {routine, Stack::here().program_site(), Activity::collective,
                                     false, false, 0, 0});
  }

  void on_leaving(Routine routine) override {
    on_ending(routine);
    if (checker_ && !runtime_->requests.all().empty())
      report(routine, "warning: a request was never completed; wait for it, or cancel it");
    if (checker_ && needs_finalize_ && routine == std::string_view("exit") && me() == 0)
      warn(routine, "a program that calls shmem_init must call shmem_finalize");
  }

  void on_all_leaving(Routine routine) override {
    open_profiler_ = nullptr;
    open_races_ = nullptr;
    if (runtime::Call world = runtime_->call_world(routine); races_) {
      races_->close(world);
      if (me() == 0)
        has_races_ |= checker_->findings.summarise_races();
    }
    if (checker_)
      channel_->set_prompt(false);
    objects_.forget_blocks();
    if (last_call_.is_recorded)
      profiler_->end(last_call_);
    if (profiler_)
      profiler_->publish(runtime_->call_world(routine));
  }

  // Reports take locks and memory, which the code under a signal handler may hold.
  int on_global_exit(int status) override {
    if (!modes.any || Stack::is_in_signal_handler())
      return status;
    if (profiler_)
      profiler_->publish_early(time_before_global_exit);
    if (races_)
      races_->finish_reports();
    return races_ && checker_->findings.summarise_races() && status == 0 ? EXIT_FAILURE : status;
  }

  void on_unload(bool is_failing) override {
    if (races_ && is_failing && !Stack::is_in_signal_handler())
      races_->finish_reports();
    if (checker_)
      checker_->network.stop();
    if (has_races_)
      exit_with_failure_at_last();
  }

  void before_quiet(rma::Context &context, Routine routine, std::span<const int> pes) override {
    if (races_)
      races_->caller(); // What it has done must be on record before its sources are judged.
    if (checker_)
      checker_->network.quiet(context, routine, pes);
    if (races_)
      races_->quiet(context, pes);
  }

private:
  int me() const { return number(runtime_->wiring.paths.me); }

  void start(Routine routine) {
    runtime::Wiring &wiring = runtime_->wiring;
    if (wiring.settings.check || wiring.settings.records()) {
      variable_at(nullptr); // Reads the symbols now, so that a missing libdw is init's error.
      channel_.emplace(wiring.receiver);
    }
    if (wiring.settings.check)
      start_checking(routine);
    if (wiring.settings.records())
      modes.profiler =
          &profiler_.emplace(runtime_->call_world(routine), wiring.settings, *channel_);
    modes.any = wiring.paths.observer != nullptr;
    if (channel_) // No PE may use the side channel before all listen.
      collectives::barrier(runtime_->call_world(routine));

    const auto locks = [this] { return checker_ ? checker_->locks.describe() : ""; };
    search_.emplace(wiring.receiver, stalls_,
                    DeadlockSearch::Subject{checker_.has_value(),
                                            [this] { return changes_if_stuck(); }, locks});
    StallObserver::installed = this;
  }

  std::optional<std::uint64_t> changes_if_stuck() {
    const auto stalls_ended = stalls_.all_stuck();
    progress::Engine &engine = runtime_->wiring.engine;
    rma::Channels *channels = runtime_->wiring.channels.get();
    const auto disk_jobs = runtime_->files.disk.count_if_idle();
    if (!stalls_ended || !disk_jobs || engine.serve_other_pes() || !engine.fibers.all_wait() ||
        disk_jobs != runtime_->files.disk.count_if_idle() ||
        (checker_ && checker_->network.holds_writes()) || (channels && !channels->are_quiet()))
      return std::nullopt;
    return *stalls_ended + *disk_jobs + engine.fibers.tasks_finished();
  }

  void start_checking(Routine routine) {
    runtime::Wiring &wiring = runtime_->wiring;
    const Settings &settings = wiring.settings;
    struct Choices {
      int seed;
      int skips_races;
    };
    runtime::Call world = runtime_->call_world(routine);
    const int own_seed = settings.check_seed.value_or(random_word() % 1000000);
    const auto [seed, skips_races] = collectives::agree(
        world, Choices{me() == 0 ? own_seed : 0, !settings.check_races.value_or(!job::has_mpi())},
        [](Choices a, Choices b) {
          return Choices{std::max(a.seed, b.seed), a.skips_races | b.skips_races};
        });
    if (me() == 0)
      report("check", fmt::format("puts are delayed and reordered; SHMEM_CHECK_SEED={}", seed));
    if (me() == 0 && !settings.check_races && job::has_mpi())
      report("check", "races are not checked, since the order that MPI gives cannot be seen; "
                      "SHMEM_CHECK_RACES=on checks them anyway");

    modes.checker = &checker_.emplace(objects_, derive_tag(seed, me()), wiring.engine.thread,
                                      *channel_, settings.check_warnings);
    if (!skips_races)
      modes.races = &races_.emplace(wiring.paths, settings, *channel_, checker_->findings, objects_,
                                    runtime::default_context());
    locate_failures([] { return at(site_of_caller()); });
  }

  void on_stall(Awaited awaited) override try {
    search_->step(stalls_.note(std::move(awaited)));
  } catch (const Error &error) { // Only the wording of a report can fail.
    fail("deadlock", "the PEs wait for what cannot come, and to say more, {}", error.what());
  }
  void on_resume() override { stalls_.end(); }

  runtime::Runtime *runtime_ = nullptr;
  bool needs_finalize_ = false;
  Call last_call_{}; // The wait for the other PEs to leave too.
  Objects objects_{runtime::global.segments};
  Stalls stalls_{objects_};
  std::optional<DeadlockSearch> search_;
  std::optional<SideChannel> channel_;
  std::optional<Checker> checker_;
  std::optional<race::Detector> races_;
  bool has_races_ = false;
  std::optional<Profiler> profiler_;
  // For the watch thread, from init to finalize.
  std::atomic<Profiler *> open_profiler_ = nullptr;
  std::atomic<race::Detector *> open_races_ = nullptr;
};

} // namespace

runtime::Diagnostics &diagnostics() {
  static Parts &parts = *new Parts;
  return parts;
}

} // namespace weft::diagnose
