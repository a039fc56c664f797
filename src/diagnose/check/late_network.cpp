#include "diagnose/check/late_network.hpp"

#include <thread>

namespace weft::diagnose {

using namespace std::chrono_literals;
using rma::Completion;
using rma::Operation;

LateNetwork::LateNetwork(std::uint64_t seed, progress::Thread &thread)
    : thread_(thread), writes_(seed) {
  thread.add_chore([this] { return deliver_overdue(); });
}

void LateNetwork::start(rma::Context &context, const Operation &op, Site site,
                        const std::shared_ptr<const race::Transfer> &transfer) {
  using Stage = race::Transfer::Stage;
  const auto announce = [&](Stage stage) {
    if (transfer)
      transfer->announce(stage);
  };
  const bool is_deferred = op.completion == Completion::deferred;
  Operation now = op;
  now.completion = Completion::blocking;
  {
    const std::lock_guard guard(lock_);
    if (is_deferred && op.kind == Operation::Kind::get) {
      announce(Stage::whole);
      return unfinished_[&context].add_get(context, op);
    }
    if (is_deferred && op.kind == Operation::Kind::put)
      unfinished_[&context].add_source(op, site, transfer ? transfer->stamp() : race::Stamp{});

    const auto rest = writes_.admit(context, now, site, transfer);
    if (!writes_.is_empty() && !std::exchange(was_used_, true))
      thread_.note_work();
    if (!rest)
      return announce(Stage::held);
    now = *rest;
  }
  announce(Stage::whole);
  if (now.bytes() < op.bytes()) {
    context.perform(now);
    const std::lock_guard guard(lock_);
    return writes_.note_rest_performed();
  }
  if (!is_deferred || !op.reads())
    return context.perform(now);

  // A fence orders the atomic itself, so only the value that it fetches can be late.
  std::uint64_t fetched = 0;
  now.dest = &fetched;
  context.perform(now);
  const std::lock_guard guard(lock_);
  unfinished_[&context].add_result(op, fetched);
}

void LateNetwork::fence(rma::Context &context, WorldPe me) {
  const std::lock_guard guard(lock_);
  writes_.fence(context, [&](int pe) { return has_pointers_ || context.members()[pe] == me; });
}

// The lock is held throughout, or a second thread's quiet could return too soon.
void LateNetwork::quiet(rma::Context &context, Routine routine, std::span<const int> pes) {
  const PeFilter is_covered = [&](int pe) {
    return pes.empty() || std::ranges::find(pes, pe) != pes.end();
  };
  const std::lock_guard guard(lock_);
  Unfinished &unfinished = unfinished_[&context];
  unfinished.check_sources(routine, is_covered);
  writes_.complete(context, is_covered);
  unfinished.finish_reads(context, is_covered);
}

void LateNetwork::note_pointer() {
  if (has_pointers_)
    return;
  const std::lock_guard guard(lock_);
  writes_.deliver_fenced();
  has_pointers_ = true;
}

bool LateNetwork::holds_writes() {
  const std::lock_guard guard(lock_);
  return !writes_.is_empty();
}

void LateNetwork::stop() {
  is_stopped_ = true;
  // A delivery's target may have died. gcc 12's TSan cannot follow a wait on the steady clock.
  const std::unique_lock after_any_delivery(lock_, std::chrono::system_clock::now() + 100ms);
}

// Waking for each write would cost more than the write, so this ticks for as long as any come.
bool LateNetwork::deliver_overdue() {
  const std::unique_lock guard(lock_,
                               std::try_to_lock); // Its holder may be waiting for this thread.
  if (!guard || is_stopped_)
    return !is_stopped_;
  writes_.deliver_overdue();
  return std::exchange(was_used_, false) || !writes_.is_empty();
}

} // namespace weft::diagnose
