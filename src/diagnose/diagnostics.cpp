#include "diagnose/diagnostics.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "collectives/collectives.hpp"
#include "diagnose/check/agreement.hpp"
#include "diagnose/check/checker.hpp"
#include "diagnose/check/warning.hpp"
#include "diagnose/deadlock.hpp"
#include "diagnose/entry.hpp"
#include "diagnose/profile/profiler.hpp"
#include "diagnose/stack.hpp"
#include "diagnose/whereabouts.hpp"
#include "runtime/runtime.hpp"

namespace weft::diagnose {
namespace {

class Parts final : public runtime::Diagnostics, StallObserver {
public:
  Parts() { answer_whereabouts(stalls_); }

  void on_joined(Routine routine, runtime::Runtime &runtime) override {
    if (!std::exchange(runtime_, &runtime))
      start(routine);
    stalls_.set_leaving(false);
    needs_finalize_ = lowercase(routine) != "start_pes";
    if (checker_)
      checker_->threads.on_init();
    if (profiler_)
      profiler_->start_clock();
  }

  void on_inner_finalize(Routine routine) override {
    if (runtime::Call world = runtime_->call_world(routine); checker_)
      check_same_sync(world);
  }

  void on_leaving(Routine routine) override {
    stalls_.set_leaving(true);
    if (profiler_)
      profiler_->begin(last_call_ = {routine, Stack::here().program_site(), Activity::collective,
                                     false, false, 0, 0});
    if (checker_ && !runtime_->requests.all().empty())
      report(routine, "warning: a request was never completed; wait for it, or cancel it");
    if (checker_ && needs_finalize_ && routine == std::string_view("exit") && me() == 0)
      warn(routine, "a program that calls shmem_init must call shmem_finalize");
  }

  void on_all_leaving(Routine routine) override {
    objects_.forget_blocks();
    if (last_call_.is_recorded)
      profiler_->end(last_call_);
    if (profiler_)
      profiler_->publish(runtime_->call_world(routine));
  }

  void on_unload() override {
    if (checker_)
      checker_->network.stop();
  }

  void before_quiet(comm::Context &context, Routine routine, std::span<const int> pes) override {
    if (checker_)
      checker_->network.quiet(context, routine, pes);
  }

private:
  int me() const { return number(runtime_->wiring.paths.me); }

  void start(Routine routine) {
    runtime::Wiring &wiring = runtime_->wiring;
    if (wiring.paths.observer)
      variable_at(nullptr); // Reads the symbols now, so that a missing libdw is init's error.
    if (wiring.settings.check)
      start_checking(routine);
    if (wiring.settings.records())
      modes.profiler = &profiler_.emplace(runtime_->call_world(routine), wiring.settings);
    modes.any = checker_ || profiler_;

    const auto locks = [this] { return checker_ ? checker_->locks.describe() : ""; };
    search_.emplace(wiring.engine.messenger, stalls_,
                    DeadlockSearch::Subject{checker_.has_value(),
                                            [this] { return changes_if_stuck(); }, locks});
    StallObserver::installed = this;
  }

  std::optional<std::uint64_t> changes_if_stuck() {
    const auto stalls_ended = stalls_.all_stuck();
    comm::Engine &engine = runtime_->wiring.engine;
    fabric::Network *network = runtime_->wiring.network.get();
    const auto disk_jobs = runtime_->files.disk.count_if_idle();
    if (!stalls_ended || !disk_jobs || engine.serve_other_pes() || !engine.fibers.all_wait() ||
        disk_jobs != runtime_->files.disk.count_if_idle() ||
        (checker_ && checker_->network.holds_writes()) || (network && !network->is_quiet()))
      return std::nullopt;
    return *stalls_ended + *disk_jobs + engine.fibers.tasks_finished();
  }

  void start_checking(Routine routine) {
    const int own = runtime_->wiring.settings.check_seed.value_or(random_word() % 1000000);
    runtime::Call world = runtime_->call_world(routine);
    const int seed =
        collectives::agree(world, me() == 0 ? own : 0, [](int a, int b) { return std::max(a, b); });
    if (me() == 0)
      report("check", fmt::format("puts are delayed and reordered; SHMEM_CHECK_SEED={}", seed));
    modes.checker =
        &checker_.emplace(objects_, derive_tag(seed, me()), runtime_->wiring.engine.thread);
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
  std::optional<Checker> checker_;
  std::optional<Profiler> profiler_;
};

} // namespace

runtime::Diagnostics &diagnostics() {
  static Parts &parts = *new Parts;
  return parts;
}

} // namespace weft::diagnose
