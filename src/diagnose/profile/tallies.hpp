// The numbers of a profile: one PE's, and the whole job's. Their names are those of the JSON file.
#pragma once

#include "base/counters.hpp"
#include "diagnose/activity.hpp"
#include "diagnose/profile/intervals.hpp"

#include <map>
#include <string>
#include <vector>

namespace weft::diagnose {

// In a larger job, a row or a column of the traffic matrix stands for several PEs.
inline constexpr int most_cells = 256;
constexpr int pes_per_cell(int pes) { return (pes - 1) / most_cells + 1; }

struct Amount {
  std::uint64_t operations = 0;
  std::uint64_t bytes = 0;

  Amount &operator+=(const Amount &other) {
    operations += other.operations;
    bytes += other.bytes;
    return *this;
  }
};

// Of puts, gets and atomics.
struct Traffic {
  explicit Traffic(int pes = 1) : by_target((pes - 1) / pes_per_cell(pes) + 1) {}
  Traffic &operator+=(const Traffic &other);

  std::vector<Amount> by_target;
  std::array<Amount, 3> by_path{};
  std::array<Amount, 64> by_size{}; // Element i is for sizes above 2^(i - 1), up to 2^i.
};

struct CallTally {
  std::string routine;
  std::string site;   // Empty in a sum over all of a routine's sites.
  std::string caller; // Of the site's function. In a sum, empty unless the site has several.
  std::string activity;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  std::uint64_t round_trips = 0;
  double seconds = 0;

  std::string place() const { return caller.empty() ? site : site + ", from " + caller; }
};

struct PeTime {
  double seconds = 0; // While recording was on.
  int threads = 1; // The most that have used the library at one time. The rest are sums over them.
  double waiting_seconds = 0;
  std::map<std::string, double> activities = {};
  double late_seconds = 0; // The part of its waiting that was for late PEs. A Profile sets it.
};

struct PeTally {
  PeTime time;
  Traffic traffic;
  std::vector<CallTally> sites;
  std::uint64_t calls_not_in_timeline = 0;
  CounterValues counters = {};
  Intervals intervals = {};
};

struct Profile {
  Profile(std::vector<std::string> command, const std::vector<PeTally> &tallies);

  std::vector<std::string> command;
  double seconds = 0; // The longest of any PE.
  std::vector<PeTime> pes;
  Traffic traffic;
  std::vector<std::vector<Amount>> matrix; // By caller, then by target.
  std::vector<CallTally> routines;         // These two begin with the most time.
  std::vector<CallTally> sites;
  CounterValues counters; // Sums over the PEs.
};

// Calls from one site that follow each other closely make one slice of a timeline.
struct Slice {
  std::uint32_t site; // Its index in the PE's tally.
  std::uint32_t thread;
  std::int64_t start; // These two are in nanoseconds.
  std::int64_t duration;
  std::uint64_t calls;
  std::uint64_t bytes;
};

} // namespace weft::diagnose
