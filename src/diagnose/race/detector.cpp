#include "diagnose/race/detector.hpp"

#include "collectives/collectives.hpp"
#include "diagnose/entry.hpp"

namespace weft::diagnose::race {
namespace {

using namespace std::chrono_literals;

// By dissemination, since a join does not mind repeats.
void join_all(collectives::Group &group, VectorClock &clock) {
  for (int distance = 1; distance < group.size(); distance *= 2) {
    const int to = (group.rank() + distance) % group.size();
    const int from = (group.rank() + group.size() - distance) % group.size();
    const std::size_t own_size = clock.packed().size();
    std::size_t size = 0;
    group.exchange({to, bytes_of(own_size)}, {from, mutable_bytes_of(size)});
    Packet theirs(size);
    group.exchange({to, clock.packed()}, {from, theirs});
    clock.join(VectorClock(theirs));
  }
}

} // namespace

Detector::Detector(const rma::Paths &paths, const Settings &settings, SideChannel &channel,
                   Findings &findings, const Objects &objects, const rma::Context &default_context)
    : paths(paths), threads(paths.me),
      reports(channel, findings, objects, threads, settings.check_ignore),
      shadow(channel, paths.segments, std::bind_front(&Reports::add, &reports),
             [this](const Access &flag) {
               if (!instrumentation())
                 threads.note_flag(flag);
             }),
      program(*this, paths), channel_(channel), pes_(default_context.members().size()) {
  threads.id_of(&default_context);
}

void Detector::open() {
  if (instrumentation())
    instrumentation()->attach(&program);
}

// Every PE has completed its operations, and so has delivered their notes.
void Detector::close(runtime::Call &world) {
  if (instrumentation())
    instrumentation()->attach(nullptr);
  channel_.catch_up();
  reports.settle();
  shadow.own.clear();
  collectives::barrier(world);
}

void Detector::finish_reports() {
  caller();
  channel_.catch_up();
  reports.settle_all(pes_, 2s);
}

// Loads through shmem_ptr are judged by the neighbours.
void Detector::report_before_kill(Clock::duration limit) {
  if (instrumentation())
    instrumentation()->flush_set_aside();
  channel_.catch_up();
  program.has_pointers() ? reports.settle_all(pes_, limit) : reports.settle(limit);
}

Thread &Detector::caller_before_reading() {
  return instrumentation() ? instrumentation()->settle() : threads.first();
}

// Unless their synchronisation can be seen, all of a PE's threads count as one.
Thread &Detector::caller() {
  Thread &thread = caller_before_reading();
  if (!instrumentation()) {
    channel_.catch_up();
    threads.assume_flags_polled(thread);
  }
  return thread;
}

Access Detector::step(Routine routine, Step step) {
  step.routine = routine;
  step.site = Entry::site();
  return threads.step(caller(), step);
}

void Detector::fence(const rma::Context &context) {
  threads.fence(caller(), threads.id_of(&context));
}

void Detector::quiet(const rma::Context &context, std::span<const int> pes) {
  if (!threads.has_id(&context)) // It has not been used, or is being destroyed.
    return;
  std::vector<WorldPe> targets;
  for (const int pe : pes)
    targets.push_back(context.members()[pe]);
  const ContextId id = threads.id_of(&context);
  threads.quiet(caller(), id, targets);
  if (pes.empty() && id < 63) // The rest share a bit.
    contexts_with_private_buffers_ &= ~bit_of(id);
}

void Detector::release(Access step, memory::Location location, rma::Context *ahead_of) {
  Kind &kind = step.kind;
  kind = {.thread = kind.thread, .target = kind.target, .is_checked = false, .is_release = true};
  shadow.tell({step, location}, ahead_of);
}

void Detector::acquire(Thread &thread, WorldPe pe, memory::Location location, std::size_t size) {
  VectorClock clock = *threads.present(thread).clock;
  shadow.learn_releases(pe, location, size, clock);
  threads.learn(thread, clock);
}

void Detector::acquire(Thread &thread, Interval own_addresses) {
  VectorClock clock = *threads.present(thread).clock;
  shadow.learn_releases(own_addresses, clock);
  threads.learn(thread, clock);
}

void Detector::observe(const volatile void *variable, std::size_t size) {
  const auto address = reinterpret_cast<Address>(variable);
  acquire(caller_before_reading(), {address, address + size});
}

void Detector::before_unlock(Routine routine, rma::Context &context, WorldPe home,
                             const volatile void *lock) {
  release(step(routine, {.target = home}), paths.locate_on(home, lock).value(), &context);
}

void Detector::after_lock(WorldPe home, const volatile void *lock) {
  acquire(caller_before_reading(), home, paths.locate_on(home, lock).value());
}

void Detector::before_sending(Routine routine, WorldPe to, std::uint64_t tag) {
  release(step(routine, {.target = to}), location_of(key_of_mail(paths.me, tag)));
}

void Detector::after_receiving(WorldPe from, std::uint64_t tag) {
  acquire(caller_before_reading(), paths.me, location_of(key_of_mail(from, tag)));
}

// The buffers are in use from before this PE has heard from the others until after they may have
// left. So their accesses know nothing that the collective brings, and it tells nobody of them.
void Detector::meet(runtime::Call &call, const Meeting &meeting, Started *started) {
  const Access entry =
      started ? started->access
              : step(call.routine(), {.sort = meeting.is_sync ? Step::sync : Step::other});
  if (!meeting.dest.empty() || !meeting.source.empty() || !meeting.dests.empty()) {
    const Access use =
        started ? entry : threads.step(caller_before_reading(), {call.routine(), entry.kind.site});
    const auto touched = [&](Bytes buffer, std::ptrdiff_t Strides::*stride) {
      const std::optional<Strides> &parts = meeting.strides;
      return parts ? Extent{extent_of(buffer).start, parts->block, parts->count, *parts.*stride}
                   : extent_of(buffer);
    };
    add_buffer(use, Use::read, touched(meeting.source, &Strides::source));
    add_buffer(use, Use::write, touched(meeting.dest, &Strides::dest));
    for (const Bytes block : meeting.sources)
      add_buffer(use, Use::read, extent_of(block));
    for (const Bytes block : meeting.dests)
      add_buffer(use, Use::write, extent_of(block));
  }

  VectorClock clock;
  if (meeting.is_awaited)
    learn_issue(clock, entry);
  join_all(call, clock);
  if (started)
    started->learnt = std::move(clock);
  else
    threads.learn(caller_before_reading(), clock);
}

// With one thread, private memory can race only with a non-blocking call's use of it.
void Detector::add_buffer(Access access, Use use, const Extent &buffer) {
  Kind &kind = access.kind;
  if (buffer.block == 0)
    return;
  if (!program.is_symmetric(buffer.start)) {
    if (kind.is_deferred)
      contexts_with_private_buffers_ |= bit_of(kind.context);
    if (!has_private_buffers() && !(instrumentation() && instrumentation()->has_threads()))
      return;
  }
  kind.role = Role::buffer;
  kind.writes = use == Use::write;
  shadow.own.add(access, buffer);
}

void Detector::touch(Routine routine, Use use, const Extent &buffer) {
  add_buffer(step(routine), use, buffer);
}

void Detector::touch_private(Routine routine, Use use, WorldPe pe, const Extent &extent) {
  Access access = step(routine, {.target = pe});
  access.kind.role = Role::remote;
  access.kind.writes = use == Use::write;
  shadow.tell({access, private_location(extent.start), extent.block, extent.count, extent.stride});
}

std::shared_ptr<Started> Detector::follow(runtime::Request &request, Step step) {
  if (step.context == no_context)
    step.context = requests_context;
  auto started = std::make_shared<Started>(Started{this->step(request.started_by, step)});
  started->access.kind.is_deferred = true;
  contexts_with_private_buffers_ |= bit_of(step.context); // A fiber may name its buffers late.
  request.on_retire = [this, started] {
    learn_effect(started->learnt, started->access);
    threads.learn(caller_before_reading(), started->learnt);
  };
  return started;
}

void Detector::touch_until(runtime::Request &request, Use use, const Extent &buffer) {
  add_buffer(follow(request)->access, use, buffer);
}

} // namespace weft::diagnose::race
