#include "diagnose/profile/profiler.hpp"

#include "collectives/collectives.hpp"
#include "diagnose/entry.hpp"
#include "diagnose/profile/json.hpp"

namespace weft::diagnose {
namespace {

using namespace std::chrono_literals;

// For a PE's part of the profile.
constexpr am::Kind tally_request("tally request");
// To PE 0: write the profile now.
constexpr am::Kind profile_request("profile request");

// They keep a timeline to a size that Perfetto opens quickly.
constexpr std::int64_t most_slices_in_job = 500'000;
constexpr std::int64_t fewest_slices_for_pe = 1000;

// Larger gets are bound by bandwidth, and gain little from overlapping.
constexpr std::size_t small_transfer = 1_KiB;

// oshrun ends a job that has timed out within three seconds.
constexpr auto time_to_answer = 1500ms;

// Measures the time for which the library is initialised and recording is on.
class Stopwatch {
public:
  bool is_recording() const { return is_recording_.load(std::memory_order_relaxed); }
  void set_recording(bool on) { change(is_recording_, on); }
  void set_initialised(bool on) { change(is_initialised_, on); }
  Clock::duration total() {
    const std::lock_guard guard(lock_);
    return total_ + (is_recording_ && is_initialised_ ? Clock::now() - since_ : 0s);
  }

private:
  void change(std::atomic<bool> &condition, bool on) {
    const std::lock_guard guard(lock_);
    const auto now = Clock::now();
    if (is_recording_ && is_initialised_)
      total_ += now - since_;
    since_ = now;
    condition = on;
  }

  std::mutex lock_;
  std::atomic<bool> is_recording_ = true;
  std::atomic<bool> is_initialised_ = false;
  Clock::time_point since_{};
  Clock::duration total_{};
};

constinit Stopwatch stopwatch;
thread_local Recorder *own = nullptr;

// Hosts share only the time of day, so that carries the earliest PE's start to the others.
Clock::time_point common_origin(runtime::Call &world) {
  const auto here = Clock::now();
  const auto of_day = std::chrono::system_clock::now();
  return here - (of_day -
                 collectives::agree(world, of_day, [](auto a, auto b) { return std::min(a, b); }));
}

// Unlike the time of day, this agrees to within a message's delay even if the hosts' clocks do not.
Clock::time_point leave_together(runtime::Call &world) {
  collectives::barrier(world);
  return Clock::now();
}

template <class T>
std::vector<T> bring_to_first(runtime::Call &world, int from, std::vector<T> items) {
  if (from == 0)
    return items;
  std::size_t count = items.size();
  if (world.rank() == from) {
    world.send(0, bytes_of(count));
    world.send(0, std::as_bytes(std::span(items)));
  } else {
    world.receive(from, mutable_bytes_of(count));
    items.resize(count);
    world.receive(from, std::as_writable_bytes(std::span(items)));
  }
  return items;
}

} // namespace

Profiler::Profiler(runtime::Call &&world, const Settings &settings, SideChannel &channel)
    : channel_(channel), me_(WorldPe(world.rank())), pes_(world.size()),
      keeps_timeline_(!settings.trace.empty()), origin_(common_origin(world)),
      start_(leave_together(world)),
      room_for_slices_(std::max(most_slices_in_job / pes_, fewest_slices_for_pe)) {
  if (world.rank() == 0)
    files_.emplace(settings);
  channel.answer(tally_request, [this](Bytes) { return pack_part(); });
  channel.answer(profile_request, [this](Bytes) { return write_parts(), Packet(); });
  // Not a thread_local's destructor, which would run before the main thread's exit handlers.
  pthread_key_create(&owner_key_, [](void *recorder) {
    const std::lock_guard guard(modes.profiler->lock_);
    modes.profiler->unused_.push_back(static_cast<Recorder *>(recorder));
    own = nullptr;
  });
}

void Profiler::switch_recording(bool on) { stopwatch.set_recording(on); }

void Profiler::start_clock() { stopwatch.set_initialised(true); }

Recorder &Profiler::own_recorder() {
  if (own) [[likely]]
    return *own;
  const std::lock_guard guard(lock_);
  if (unused_.empty())
    unused_.push_back(
        &recorders_.emplace_back(pes_, keeps_timeline_ ? &room_for_slices_ : nullptr, start_));
  own = unused_.back();
  unused_.pop_back();
  pthread_setspecific(owner_key_, own);
  return *own;
}

void Profiler::begin(Call &call) {
  if (!(call.is_recorded = stopwatch.is_recording()))
    return;
  call.began = Clock::now().time_since_epoch().count();
  if (call.activity != Activity::transfer)
    own_recorder().begin_call(call);
}

void Profiler::count(Call &call, std::size_t bytes, WorldPe target, rma::Path path) {
  call.bytes += bytes;
  own_recorder().add_operation(bytes, target, path);
}

void Profiler::count(Call &call, const rma::Operation &op, WorldPe target, rma::Path path) {
  call.is_round_trip = op.reads() && op.completion == rma::Completion::blocking && target != me_ &&
                       op.bytes() <= small_transfer;
  count(call, op.bytes(), target, path);
}

void Profiler::end(const Call &call) {
  const Clock::rep now = Clock::now().time_since_epoch().count();
  own_recorder().add_call(call, now);
}

void Profiler::count_handler(Site registered, std::size_t bytes, Clock::duration time) {
  if (stopwatch.is_recording())
    own_recorder().add_handler(registered, bytes, time);
}

PeTally Profiler::tally(std::vector<Slice> &slices) {
  PeTally sum{{std::chrono::duration<double>(stopwatch.total()).count()}, Traffic(pes_), {}};
  const std::lock_guard guard(lock_);
  for (std::uint32_t thread = 0; Recorder & recorder : recorders_)
    recorder.copy_to(sum, slices, thread++, origin_);
  sum.time.threads = std::max<int>(recorders_.size(), 1);
  sum.calls_not_in_timeline = std::max<std::int64_t>(-room_for_slices_, 0);
  sum.counters = read_counters();
  return sum;
}

// PE 0 takes one PE's timeline at a time, and keeps none.
void Profiler::publish(runtime::Call &&world) {
  stopwatch.set_initialised(false);
  collectives::barrier(world); // Or on a crowded host, the work below would be on others' clocks.
  std::vector<Slice> own_slices;
  const std::vector<std::uint8_t> packed = pack(tally(own_slices));
  if (!files_) {
    bring_to_first(world, world.rank(), packed);
    bring_to_first(world, world.rank(), std::move(own_slices));
  } else {
    files_->write(pes_, [&](int pe) {
      PeTally theirs = unpack(bring_to_first(world, pe, packed));
      return std::pair(std::move(theirs), bring_to_first(world, pe, std::exchange(own_slices, {})));
    });
  }
  collectives::barrier(
      world); // No PE may exit, and perhaps end the job, before the files are whole.
}

void Profiler::publish_early(Clock::duration limit) {
  const auto reply = channel_.start_asking(WorldPe(0), profile_request, {});
  channel_.wait(limit, [&] { return reply->has_come.load(); });
}

Packet Profiler::pack_part() {
  std::vector<Slice> slices;
  const std::vector<std::uint8_t> packed = pack(tally(slices));
  return packet_of({bytes_of(packed.size()), std::as_bytes(std::span(packed)),
                    std::as_bytes(std::span(slices))});
}

// Several PEs may ask at once, as they all call shmem_global_exit.
void Profiler::write_parts() try {
  if (Clock::now() - written_early_ < time_to_answer)
    return;
  std::vector<std::shared_ptr<const SideChannel::Reply>> replies(pes_);
  for (int pe = 0; pe < pes_; ++pe)
    replies[pe] = channel_.start_asking(WorldPe(pe), tally_request, {});
  channel_.wait(time_to_answer, [&] {
    return std::ranges::all_of(replies, [](const auto &reply) { return reply->has_come.load(); });
  });

  files_->write(pes_, [&](int pe) -> std::pair<PeTally, std::vector<Slice>> {
    if (!replies[pe]->has_come) {
      report("profile", fmt::format("PE {} has not answered, and is left out", pe));
      const PeTime no_time{};
      return {{no_time, Traffic(pes_), {}}, {}};
    }
    Bytes rest = replies[pe]->body;
    std::vector<std::uint8_t> packed(take<std::size_t>(rest).value());
    std::memcpy(packed.data(), rest.data(), packed.size());
    std::vector<Slice> slices;
    for (rest = rest.subspan(packed.size()); const auto slice = take<Slice>(rest);)
      slices.push_back(*slice);
    return {unpack(packed), std::move(slices)};
  });
  written_early_ = Clock::now();
} catch (const std::exception &error) {
  report("profile", cause_of(error));
}

} // namespace weft::diagnose
