#include "diagnose/entry.hpp"

#include "base/fibers.hpp"
#include "base/thread_sanitizer.hpp"
#include "diagnose/check/buffers.hpp"
#include "diagnose/check/checker.hpp"
#include "diagnose/profile/profiler.hpp"
#include "diagnose/race/program.hpp"
#include "diagnose/stack.hpp"

namespace weft::diagnose {
namespace {

thread_local Call *current = nullptr;

} // namespace

constinit Modes modes;
constinit thread_local Site site_above_header = nullptr;

void Entry::begin(Routine routine, Activity activity, const void *return_address) {
  if (modes.races && race::instrumentation()) // A race may be why this call will never return.
    race::instrumentation()->flush();
  thread_sanitizer::enter_library();
  is_begun_ = true;
  may_observe_ = activity != Activity::ordering;
  const Site site = site_above_header ? site_above_header : call_site(return_address);
  call_ = {routine, site, activity, false, false, 0, 0};
  current = &call_;
  if (modes.checker) {
    modes.checker->threads.on_enter(routine);
    note_site_of_call(call_.site);
  }
  if (modes.profiler)
    modes.profiler->begin(call_);
}

void Entry::end() {
  if (call_.is_recorded)
    modes.profiler->end(call_);
  if (modes.checker)
    modes.checker->threads.on_return();
  current = nullptr;
  thread_sanitizer::leave_library(may_observe_);
}

void Interlude::begin() {
  call_ = std::exchange(current, nullptr);
  site_above_header_ = std::exchange(site_above_header, nullptr);
  began_ = Clock::now();
  if (call_ && modes.checker)
    modes.checker->threads.on_return();
  is_begun_ = true;
  depth_in_library_ = thread_sanitizer::enter_program();
}

void Interlude::end() {
  thread_sanitizer::leave_program(depth_in_library_);
  site_above_header = site_above_header_;
  if (!call_)
    return;
  current = call_;
  call_->began += (Clock::now() - began_).count();
  if (modes.checker)
    modes.checker->threads.on_enter(call_->routine);
}

bool Entry::is_open() { return current; }

// These two are never inlined, since a fiber may have changed threads since its last call.
[[gnu::noinline]] Site Entry::site() {
  if (const Fiber *fiber = Fiber::current())
    return fiber->call_site;
  return current ? current->site : nullptr;
}

[[gnu::noinline]] void Entry::add_bytes(std::size_t bytes) {
  if (!Fiber::current() && current)
    current->bytes += bytes;
}

void Entry::add_transfer(std::size_t bytes, WorldPe target, rma::Path path) {
  if (current && current->is_recorded)
    modes.profiler->count(*current, bytes, target, path);
}

void perform(weft_context &context, const rma::Operation &op, const void *return_address) try {
  context.check_open(op.routine);
  Entry entry;
  entry.begin(op.routine, Activity::transfer, return_address);
  entry.may_observe_ = op.reads();
  perform_in_call(context, op);
} catch (const std::exception &error) {
  fail_on(op.routine, error);
}

void perform_in_call(weft_context &context, const rma::Operation &op) {
  if (modes.checker)
    modes.checker->examine(context, op);

  const rma::Path path = context.path_of(op);
  if (current->is_recorded)
    modes.profiler->count(*current, op, context.members()[op.pe], path);
  if (!modes.checker)
    return context.perform(op);
  const auto transfer =
      modes.races ? std::make_shared<race::Transfer>(*modes.races, context, op) : nullptr;
  modes.checker->network.start(context, op, current->site, transfer);
  if (transfer)
    transfer->finish();
}

void switch_recording(bool is_on) { Profiler::switch_recording(is_on); }

} // namespace weft::diagnose
