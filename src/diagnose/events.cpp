#include "diagnose/events.hpp"

#include "collectives/collectives.hpp"
#include "diagnose/check/agreement.hpp"
#include "diagnose/check/buffers.hpp"
#include "diagnose/check/checker.hpp"
#include "diagnose/profile/profiler.hpp"
#include "diagnose/race/requests.hpp"

namespace weft::diagnose::program {
namespace {

race::Extent extent_of_buffer(const Buffer &buffer) {
  return {race::extent_of(buffer.first).start, buffer.first.size(), buffer.count, buffer.stride};
}

// It stands in for each handler. A handler comes after its call, and after the handlers that ran
// before it on other threads.
struct OrderedHandler {
  static void run(const void *payload, std::size_t size, int pe, void *self) {
    race::Detector &races = *modes.races;
    races.after_receiving(WorldPe(pe), am::call_tag);
    races.program.acquire(races.caller(), am::call_tag);
    const auto [handler, argument] = *static_cast<OrderedHandler *>(self);
    handler(payload, size, pe, argument);
    races.program.release(races.caller(), am::call_tag);
  }

  shmemx_handler_t handler;
  void *argument;
};

// It stands in for each handler in a profile.
struct TimedHandler {
  static void run(const void *payload, std::size_t size, int pe, void *self) {
    const auto [handler, argument, site] = *static_cast<TimedHandler *>(self);
    const Clock::time_point began = Clock::now();
    handler(payload, size, pe, argument);
    modes.profiler->count_handler(site, size, Clock::now() - began);
  }

  shmemx_handler_t handler;
  void *argument;
  Site site;
};

template <class StandIn>
void replace_handler(shmemx_handler_t &handler, void *&argument, auto... more) {
  static auto &kept = *new std::deque<StandIn>;
  argument = &kept.emplace_back(StandIn{handler, argument, more...});
  handler = StandIn::run;
}

} // namespace

void passes(const weft_context &context, const rma::Operation &op) {
  modes.checker->examine(context, op);
}

void passes_buffer(Routine routine, rma::Argument buffer, std::size_t size) {
  modes.checker->objects.check(routine, buffer, size);
}

void passes_words(Routine routine, rma::Argument words, std::size_t size, std::size_t count) {
  modes.checker->examine_words(routine, words, size, count);
}

void passes_collective_buffers(Routine routine, Bytes dest, Bytes source, bool may_be_one) {
  check_buffers(routine, dest, source, may_be_one);
}

void passes_sync_array(Routine routine, const long *sync) { check_sync_array(routine, sync); }

void passes_work_array(Routine routine, const void *work, std::size_t count, std::size_t size) {
  check_work_array(routine, work, count, size);
}

void will_pass_private_buffers() { allow_private_buffers(); }

std::size_t room_at(const void *address) { return modes.checker->objects.room_at(address); }

void uses(Routine routine, Use use, const Buffer &buffer) {
  if (modes.races)
    modes.races->touch(routine, use, extent_of_buffer(buffer));
}

void uses(runtime::Request &request, Use use, const Buffer &buffer) {
  if (modes.races)
    modes.races->touch_until(request, use, extent_of_buffer(buffer));
}

void uses(Routine routine, Use use, const Buffer &buffer, WorldPe owner) {
  if (modes.races)
    modes.races->touch_private(routine, use, owner, extent_of_buffer(buffer));
}

void has_seen(const volatile void *variable, std::size_t size) {
  if (modes.races)
    modes.races->observe(variable, size);
}

void gets_pointer_into(WorldPe pe) {
  modes.checker->network.note_pointer();
  if (!modes.races)
    return;
  modes.races->program.note_pointer(pe);
  modes.races->caller(); // The hooks may have taken that memory for private.
}

// A scatter may give one element the same value twice, since the order of the two cannot matter.
// The race detector does not see values, so the second put is kept from it.
void Scatter::put(weft_context &context, const rma::Operation &op) {
  if (!modes.races)
    return perform_in_call(context, op);
  const Bytes value(static_cast<const std::byte *>(op.source), op.bytes());
  const auto [first, is_new] = values_.try_emplace({op.dest, op.pe}, value);
  if (is_new || !std::ranges::equal(first->second, value))
    return perform_in_call(context, op);
  Entry::add_transfer(value.size(), context.members()[op.pe], context.path_of(op));
}

void allocates(runtime::Call &world, std::size_t size, std::size_t alignment, bool is_zeroed) {
  check_same_call(world,
                  fmt::format("size {}{}", size,
                              alignment == 1 ? "" : fmt::format(", alignment {}", alignment)),
                  is_zeroed ? "calloc" : "malloc");
  meets(world);
  if (alignment != 1 && (!std::has_single_bit(alignment) || alignment < sizeof(void *)))
    warn(world.routine(), "alignment must be a power of two, and a multiple of sizeof(void *)");
}

void resizes(runtime::Call &world, void *block, std::size_t size) {
  modes.checker->objects.check(world.routine(), {"ptr", block}, 1);
  if (runtime::running(world.routine()).heap->complaint_about(block)) // The heap will say why.
    return;
  check_same_call(world,
                  fmt::format("the block at offset {}{}",
                              runtime::global.segments[memory::heap_segment].offset_of(block),
                              size == 0 ? "" : fmt::format(", size {}", size)),
                  "realloc");
  meets(world);
}

void has_allocated(Routine routine, void *before, void *after, std::size_t size) {
  if (before && (size == 0 || (after && after != before)))
    modes.checker->objects.note_freed(before, Entry::site());
  if (after)
    modes.checker->objects.note_allocated(after, size, Entry::site());
  if (modes.races) // Or another PE could race on the block before its own PE can name it.
    collectives::barrier(runtime::running(routine).call_world(routine));
}

void fences(Routine routine, weft_context &context) {
  ThreadRules::check_owner(routine, context);
  modes.checker->network.fence(context, runtime::running(routine).wiring.paths.me);
  context.fence(routine);
  if (modes.races)
    modes.races->fence(context);
}

void quiets(Routine routine, const weft_context &context) {
  ThreadRules::check_owner(routine, context);
}

// Its operations are held back, as any non-blocking ones are, until a quiet.
void tests_request(Routine routine, rma::Context &context, std::span<const int> pes) {
  if (context.is_open())
    context.quiet(routine, pes);
}

void takes_lock(Routine routine, const volatile void *lock, std::size_t size) {
  modes.checker->examine_words(routine, {"lock", lock}, size);
  modes.checker->locks.before_taking(routine, lock, size);
}

void has_taken_lock(WorldPe home, const volatile void *lock, std::size_t size) {
  modes.checker->locks.note_taken(lock, size);
  if (modes.races)
    modes.races->after_lock(home, lock);
}

void clears_lock(Routine routine, WorldPe home, const volatile void *lock, std::size_t size) {
  modes.checker->locks.before_clearing(routine, lock, size);
  if (!modes.races)
    return;
  runtime::default_context().quiet(routine);
  modes.races->before_unlock(routine, runtime::default_context(), home, lock);
}

void meets(runtime::Call &call, const Meeting &meeting, Started *started) {
  if (modes.races)
    modes.races->meet(call, meeting, started);
}

void syncs(runtime::Call &call, Started *started) {
  check_same_sync(call);
  meets(call, {.is_sync = true}, started);
}

std::shared_ptr<Started> starts_collective(runtime::Request &request) {
  return modes.races ? modes.races->follow(request) : nullptr;
}

void sends(Routine routine, WorldPe to, std::uint64_t tag) {
  if (modes.races)
    modes.races->before_sending(routine, to, tag);
}

void has_received(WorldPe from, std::uint64_t tag) {
  if (modes.races)
    modes.races->after_receiving(from, tag);
}

void starts_receiving(runtime::Request &request, const p2p::StartedReceive &receive) {
  if (modes.races)
    race::follow_receive(*modes.races, request, receive);
}

std::string registers_handler(shmemx_handler_t &handler, void *&argument) {
  if (modes.profiler)
    replace_handler<TimedHandler>(handler, argument, Entry::site());
  if (modes.races)
    replace_handler<OrderedHandler>(handler, argument);
  return modes.checker && Entry::site() ? ", registered" + at(Entry::site()) : "";
}

void has_run_all_calls() {
  if (modes.races)
    modes.races->program.acquire(modes.races->caller(), am::call_tag);
}

void arms(runtime::Request &request, rma::Triggered &triggered) {
  if (modes.races)
    race::follow_trigger(*modes.races, request, triggered);
}

void has_made(runtime::Team &team) { team.name += ", made" + at(Entry::site()); }

void destroys(Routine routine, shmem_team_t team) {
  if (std::ranges::any_of(runtime::running(routine).teams.open_contexts(team),
                          [](auto *context) { return context->owner.has_value(); }))
    warn(routine, "a team's private contexts must be destroyed before it");
}

// The detector must forget it before another thread can be given the same object.
void destroys(Routine routine, weft_context &context) {
  if (!modes.races)
    return;
  context.quiet(routine);
  modes.races->threads.forget_context(static_cast<rma::Context *>(&context));
}

// Finalize has no Entry to apply the rules for threads.
void finalizes(Routine routine) {
  modes.checker->threads.on_enter(routine);
  modes.checker->threads.on_return();
}

} // namespace weft::diagnose::program
