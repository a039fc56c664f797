#include "diagnose/profile/recorder.hpp"

#include <algorithm>
#include <bit>

namespace weft::diagnose {
namespace {

static_assert(std::is_same_v<Clock::duration, std::chrono::nanoseconds>);

// In nanoseconds. A longer pause between two calls shows in the timeline.
constexpr std::int64_t longest_gap_in_slice = 2000;

} // namespace

void Recorder::add_operation(std::size_t bytes, WorldPe target, comm::Path path) {
  const Amount one{1, bytes};
  traffic_.by_target[number(target) / pes_per_cell_] += one;
  traffic_.by_path[static_cast<int>(path)] += one;
  traffic_.by_size[std::bit_width(std::clamp<std::size_t>(bytes, 1, PTRDIFF_MAX) - 1)] += one;
}

void Recorder::add_call(const Call &call, Clock::rep ended) {
  const std::uint32_t index = index_of(call);
  SiteTally &site = sites_[index];
  ++site.calls;
  site.bytes += call.bytes;
  site.round_trips += call.is_round_trip;
  site.time += Clock::duration(ended - call.began);
  if (room_)
    add_slice({index, 0, call.began, ended - call.began, 1, call.bytes});
}

// A call through a pointer may reach several routines from one site.
std::uint32_t Recorder::index_of(const Call &call) {
  const auto [entry, is_new] = indices_.try_emplace({call.site, call.routine}, sites_.size());
  if (is_new)
    sites_.push_back({call});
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
                       Clock::time_point origin) const {
  for (Slice slice : slices_) {
    slice.site += tally.sites.size();
    slice.thread = thread;
    slice.start -= origin.time_since_epoch().count();
    slices.push_back(slice);
  }
  tally.traffic += traffic_;
  for (const auto &[call, calls, bytes, round_trips, time] : sites_) {
    const char *activity = activity_names[static_cast<int>(call.activity)];
    const double seconds = std::chrono::duration<double>(time).count();
    tally.sites.push_back(
        {call.routine, describe(call.site), activity, calls, bytes, round_trips, seconds});
    tally.time.activities[activity] += seconds;
    if (call.activity != Activity::transfer && call.activity != Activity::management)
      tally.time.waiting_seconds += seconds;
  }
}

} // namespace weft::diagnose
