#include "diagnose/profile/recorder.hpp"

#include "diagnose/stack.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

namespace weft::diagnose {
namespace {

static_assert(std::is_same_v<Clock::duration, std::chrono::nanoseconds>);

// In nanoseconds. A longer pause between two calls shows in the timeline.
constexpr std::int64_t longest_gap_in_slice = 2000;

// Recursion gives a site ever new depths.
constexpr std::size_t most_depths = 4096;

} // namespace

void Recorder::add_operation(std::size_t bytes, WorldPe target, rma::Path path) {
  const std::lock_guard guard(lock_);
  const Amount one{1, bytes};
  traffic_.by_target[number(target) / pes_per_cell_] += one;
  traffic_.by_path[static_cast<int>(path)] += one;
  traffic_.by_size[std::bit_width(std::clamp<std::size_t>(bytes, 1, PTRDIFF_MAX) - 1)] += one;
}

void Recorder::begin_call(const Call &call) {
  const std::lock_guard guard(lock_);
  begun_ = {index_of(call, caller_of(call)), call.began};
}

void Recorder::add_call(const Call &call, Clock::rep ended) {
  const std::lock_guard guard(lock_);
  begun_.reset();
  const std::uint32_t index = index_of(call, caller_of(call));
  SiteTally &site = sites_[index];
  ++site.calls;
  site.bytes += call.bytes;
  site.round_trips += call.is_round_trip;
  site.time += Clock::duration(ended - call.began);
  add_time(intervals_, call.activity, call.began, ended);
  if (room_)
    add_slice({index, 0, call.began, ended - call.began, 1, call.bytes});
}

void Recorder::add_handler(Site registered, std::size_t bytes, Clock::duration time) {
  const Call call{"the handler registered", registered, Activity::handler, true, false, 0, 0};
  const std::lock_guard guard(lock_);
  SiteTally &site = sites_[index_of(call, nullptr)];
  ++site.calls;
  site.bytes += bytes;
  site.time += time;
}

// A quiet needs nothing of another PE's program, so its time is always communication.
void Recorder::add_time(Intervals &intervals, Activity activity, Clock::rep began,
                        Clock::rep ended) const {
  intervals.add(began - start_, ended - start_,
                activity == Activity::wait || activity == Activity::collective, most_intervals_);
}

// The stack is walked only once for each depth. After that the return address is where it was.
[[gnu::no_sanitize_address]] Site Recorder::caller_of(const Call &call) {
  if (return_addresses_.size() == most_depths)
    return_addresses_.clear();
  const auto [entry, is_new] = return_addresses_.try_emplace({call.site, &call});
  if (is_new)
    entry->second = find_return_address(call.site);
  return entry->second ? static_cast<const char *>(*entry->second) - 1 : nullptr;
}

// A call through a pointer may reach several routines from one site.
std::uint32_t Recorder::index_of(const Call &call, Site caller) {
  const auto [entry, is_new] =
      indices_.try_emplace({call.site, call.routine, caller}, sites_.size());
  if (is_new)
    sites_.push_back({call, caller});
  return entry->second;
}

void Recorder::add_slice(Slice slice) {
  if (Slice *last = slices_.empty() ? nullptr : &slices_.back();
      last && last->site == slice.site &&
      slice.start - last->start - last->duration <= longest_gap_in_slice) {
    last->duration = slice.start + slice.duration - last->start;
    last->calls += slice.calls;
    last->bytes += slice.bytes;
  } else if (--*room_ >= 0) {
    slices_.push_back(slice);
  }
}

void Recorder::copy_to(PeTally &tally, std::vector<Slice> &slices, std::uint32_t thread,
                       Clock::time_point origin) {
  std::unique_lock guard(lock_);
  for (Slice slice : slices_) {
    slice.site += tally.sites.size();
    slice.thread = thread;
    slice.start -= origin.time_since_epoch().count();
    slices.push_back(slice);
  }
  tally.traffic += traffic_;
  std::vector<SiteTally> sites = sites_;
  tally.intervals += intervals_;
  if (begun_) {
    const Clock::rep now = Clock::now().time_since_epoch().count();
    SiteTally &site = sites[begun_->first];
    ++site.calls;
    site.time += Clock::duration(now - begun_->second);
    add_time(tally.intervals, site.first.activity, begun_->second, now);
  }
  guard.unlock();

  for (const auto &[call, caller, calls, bytes, round_trips, time] : sites) {
    const std::vector<std::string> &places = describe_inlined(call.site);
    const char *activity = activity_names[static_cast<int>(call.activity)];
    const double seconds = std::chrono::duration<double>(time).count();
    tally.sites.push_back({call.routine, places[0],
                           places.size() > 1 ? places[1]
                           : caller          ? describe(caller)
                                             : "",
                           activity, calls, bytes, round_trips, seconds});
    if (call.activity == Activity::handler)
      continue;
    tally.time.activities[activity] += seconds;
    if (call.activity != Activity::transfer && call.activity != Activity::management)
      tally.time.waiting_seconds += seconds;
  }
}

} // namespace weft::diagnose
