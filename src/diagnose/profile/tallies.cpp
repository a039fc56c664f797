#include "diagnose/profile/tallies.hpp"

#include <algorithm>
#include <set>

namespace weft::diagnose {
namespace {

void add_each(auto &sums, const auto &amounts) {
  for (std::size_t index = 0; index < sums.size(); ++index)
    sums[index] += amounts.at(index);
}

std::vector<CallTally> sum_calls(const std::vector<PeTally> &tallies, bool by_site) {
  std::map<std::string, std::set<std::string>> callers;
  for (const PeTally &tally : tallies)
    for (const CallTally &calls : tally.sites)
      if (by_site && !calls.caller.empty())
        callers[calls.site].insert(calls.caller);

  std::map<std::array<std::string, 3>, CallTally> sums;
  for (const PeTally &tally : tallies)
    for (const CallTally &calls : tally.sites) {
      const std::string site = by_site ? calls.site : "";
      const std::string caller = callers[site].size() > 1 ? calls.caller : "";
      CallTally &sum = sums[{calls.routine, site, caller}];
      sum = {calls.routine,
             site,
             caller,
             calls.activity,
             sum.calls + calls.calls,
             sum.bytes + calls.bytes,
             sum.round_trips + calls.round_trips,
             sum.seconds + calls.seconds};
    }

  std::vector<CallTally> sorted;
  sorted.reserve(sums.size());
  for (const auto &[key, sum] : sums)
    sorted.push_back(sum);
  std::ranges::stable_sort(sorted, std::greater(), &CallTally::seconds);
  return sorted;
}

} // namespace

Traffic &Traffic::operator+=(const Traffic &other) {
  add_each(by_target, other.by_target);
  add_each(by_path, other.by_path);
  add_each(by_size, other.by_size);
  return *this;
}

Profile::Profile(std::vector<std::string> command, const std::vector<PeTally> &tallies)
    : command(std::move(command)), traffic(static_cast<int>(tallies.size())),
      matrix(traffic.by_target.size(), traffic.by_target), routines(sum_calls(tallies, false)),
      sites(sum_calls(tallies, true)) {
  std::vector<IntervalsOfPe> intervals;
  for (const PeTally &tally : tallies) {
    add_each(matrix[pes.size() / pes_per_cell(static_cast<int>(tallies.size()))],
             tally.traffic.by_target);
    traffic += tally.traffic;
    for (const auto &[name, value] : tally.counters)
      counters[name] += value;
    pes.push_back(tally.time);
    seconds = std::max(seconds, tally.time.seconds);
    intervals.push_back({tally.intervals, tally.time.threads});
  }
  const std::vector<double> late = waiting_for_late_pes(std::move(intervals));
  for (std::size_t pe = 0; pe < pes.size(); ++pe)
    pes[pe].late_seconds = late[pe];
}

} // namespace weft::diagnose
