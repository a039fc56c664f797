#include "diagnose/profile/advice.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace weft::diagnose {
namespace {

// Below this, nothing is worth a programmer's time.
constexpr std::uint64_t many = 1000;
constexpr std::size_t most_sites_named = 3;

using Advice = std::vector<std::string>;

double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

double sum_over_pes(const Profile &profile, auto term) {
  return std::accumulate(profile.pes.begin(), profile.pes.end(), 0.0,
                         [&](double sum, const PeTime &pe) { return sum + std::invoke(term, pe); });
}

// All threads' time, of which any share is taken.
double total_seconds(const Profile &profile) {
  return sum_over_pes(profile, [](const PeTime &pe) { return pe.seconds * pe.threads; });
}

double waiting_of_thread(const PeTime &pe) { return pe.waiting_seconds / pe.threads; }

Amount total_traffic(const Profile &profile) {
  Amount sum;
  for (const Amount &path : profile.traffic.by_path)
    sum += path;
  return sum;
}

// `word` returns what there is to say of a site, if anything.
void advise_on_sites(Advice &advice, const Profile &profile, auto word) {
  const std::size_t most = advice.size() + most_sites_named;
  for (const CallTally &site : profile.sites)
    if (const std::string text = word(site); !text.empty() && advice.size() < most)
      advice.push_back(fmt::format("{} at {} {}", site.routine, site.place(), text));
}

std::string on_round_trips(const CallTally &site) {
  if (site.round_trips < many)
    return "";
  const std::string routine = lowercase(site.routine);
  if (routine.starts_with("coindexed"))
    return fmt::format(
        "read a few bytes {} times. Between hosts each read costs a round trip: read "
        "a whole section at once, or let the image that has the data assign it.",
        site.round_trips);
  const bool is_get = routine.find("atomic") == std::string::npos;
  return fmt::format(
      "made {} small blocking {}. Between hosts each costs a round trip: start "
      "independent ones with the _nbi form, each into a variable of its own, and call "
      "shmem_quiet before using the results; or {}.",
      site.round_trips, is_get ? "gets" : "fetches",
      is_get ? "get many at once with shmemx_gather"
             : "let the PE that has the data do the work, with shmemx_call");
}

std::string on_locks(const Profile &profile, const CallTally &site) {
  if (!lowercase(site.routine).ends_with("set_lock") || site.calls < many ||
      percent(site.seconds, total_seconds(profile)) < 25)
    return "";
  return fmt::format(
      "was called {} times. If the lock guards one PE's data, send that PE the update "
      "with shmemx_call, whose handlers need no lock.",
      site.calls);
}

// Only a quiet frees the source of a non-blocking put, or delivers what a non-blocking call reads.
bool has_non_blocking_calls(const Profile &profile) {
  return std::ranges::any_of(profile.routines, [](const CallTally &calls) {
    const std::string routine = lowercase(calls.routine);
    return routine.find("_nb") != std::string::npos || routine.find("request") != std::string::npos;
  });
}

std::string on_quiets(const Profile &profile, const CallTally &site) {
  const std::uint64_t operations = total_traffic(profile).operations;
  if (!lowercase(site.routine).ends_with("quiet") || site.calls < many ||
      operations > 4 * site.calls)
    return "";
  return fmt::format("was called {} times, for {} operations in all. Between hosts each waits a "
                     "round trip: {}.",
                     site.calls, operations,
                     has_non_blocking_calls(profile)
                         ? "give each non-blocking call a buffer of its own, and complete several "
                           "with one quiet"
                         : "complete several operations with one quiet, or use shmem_fence if this "
                           "one only orders puts to the same PE");
}

std::string on_collectives(const Profile &profile, const CallTally &site) {
  const double share = percent(site.seconds, total_seconds(profile));
  const std::uint64_t calls = site.calls / profile.pes.size();
  if (site.activity != "collective" || calls < many || share < 25)
    return "";
  return fmt::format("took {:.0f}% of the time, in {} calls on each PE. Do more in each call, or "
                     "{}.",
                     share, calls,
                     lowercase(site.routine).find("alltoall") == std::string::npos
                         ? "signal only the PEs that depend on this one"
                         : "if blocks are padded or their sizes go first, use shmemx_exchange");
}

void advise_on_balance(Advice &advice, const Profile &profile) {
  const auto [least, most] = std::ranges::minmax_element(profile.pes, {}, waiting_of_thread);
  const double gap = waiting_of_thread(*most) - waiting_of_thread(*least);
  if (gap >= 0.05 && percent(gap, profile.seconds) >= 25)
    advice.push_back(fmt::format(
        "PE {0} waited for {1:.0f}% of the run, but PE {2} for only {3:.0f}%. PE {2} has more work "
        "or less of a processor, and holds up the others.",
        most - profile.pes.begin(), percent(waiting_of_thread(*most), profile.seconds),
        least - profile.pes.begin(), percent(waiting_of_thread(*least), profile.seconds)));
}

void advise_on_hot_spot(Advice &advice, const Profile &profile) {
  const auto &targets = profile.traffic.by_target;
  const auto busiest = std::ranges::max_element(targets, {}, &Amount::operations);
  const double share = percent(busiest->operations, total_traffic(profile).operations);
  if (targets.size() < 4 || busiest->operations < many || share <= 50)
    return;
  const int width = pes_per_cell(static_cast<int>(profile.pes.size()));
  advice.push_back(fmt::format(
      "{:.0f}% of all operations go to PE {}{}. Spread that data over the PEs, or combine updates "
      "before sending them.",
      share, (busiest - targets.begin()) * width, width > 1 ? " and the next few" : ""));
}

} // namespace

Advice advise(const Profile &profile) {
  Advice advice;
  advise_on_sites(advice, profile, on_round_trips);
  advise_on_sites(advice, profile, [&](const auto &site) { return on_quiets(profile, site); });
  advise_on_sites(advice, profile, [&](const auto &site) { return on_collectives(profile, site); });
  advise_on_sites(advice, profile, [&](const auto &site) { return on_locks(profile, site); });
  advise_on_balance(advice, profile);
  advise_on_hot_spot(advice, profile);
  return advice;
}

std::string summarise(const Profile &profile, const Advice &advice) {
  const double all_time = total_seconds(profile);
  const double waiting = sum_over_pes(profile, &PeTime::waiting_seconds);
  const double late = sum_over_pes(profile, &PeTime::late_seconds);
  const Amount all = total_traffic(profile);
  const auto share = [&](const Amount &path) { return percent(path.operations, all.operations); };
  const auto &[shared_memory, batch, native] = profile.traffic.by_path;

  std::string text = fmt::format(
      "{} PE{}, {:.3g} s, {:.0f}% of it waiting: {:.0f}% for late PEs, {:.0f}% for communication\n"
      "  {} puts, gets and atomics moved {}: {:.0f}% by shared memory, {:.0f}% in batches, {:.0f}% "
      "native",
      profile.pes.size(), profile.pes.size() == 1 ? "" : "s", profile.seconds,
      percent(waiting, all_time), percent(late, all_time),
      percent(std::max(waiting - late, 0.0), all_time), all.operations, format_size(all.bytes),
      share(shared_memory), share(batch), share(native));
  for (const CallTally &site :
       std::span(profile.sites).first(std::min(profile.sites.size(), most_sites_named)))
    text += fmt::format("\n  {:5.1f}% in {} call{} of {} at {}", percent(site.seconds, all_time),
                        site.calls, site.calls == 1 ? "" : "s", site.routine, site.place());
  for (const std::string &line : advice)
    text += "\n  Advice: " + line;
  return text;
}

} // namespace weft::diagnose
