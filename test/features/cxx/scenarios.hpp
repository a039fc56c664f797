// For test programs whose first argument names a scenario, which ends the job at a wrong result.
#pragma once

#include <shmem.hpp>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

// NOLINTNEXTLINE(bugprone-macro-parentheses): the condition may have commas.
#define CHECK(...) check(bool(__VA_ARGS__), __LINE__, #__VA_ARGS__)

inline const shmem::team world = shmem::team::world();
inline int me, pes, next_pe, previous_pe;
inline char **arguments; // Those after the scenario.

inline void check(bool holds, int line, const char *condition) {
  if (holds)
    return;
  std::fprintf(stderr, "PE %d, line %d: %s\n", me, line, condition);
  shmem::global_exit(3);
}

// The text of what it throws.
template <class Exception, class Work>
std::string thrown_by(Work work) {
  try {
    work();
  } catch (const Exception &error) {
    return error.what();
  }
  return "nothing was thrown";
}

struct Point {
  double x;
  int tag;
  bool operator==(const Point &other) const { return x == other.x && tag == other.tag; }
};

struct Record {
  std::string name;
  Point place;
  std::map<std::string, std::vector<Point>> paths;
  std::optional<std::tuple<int, std::string>> note;

  static Record of(int seed, std::size_t size = 3) {
    const Point point{seed + 0.5, seed};
    return {std::string(size, static_cast<char>('a' + seed % 26)),
            point,
            {{"empty", {}}, {"long", std::vector<Point>(size / 64 + 1, point)}},
            seed % 2 == 0 ? std::nullopt : std::optional(std::tuple(seed, std::string("odd")))};
  }
  bool operator==(const Record &other) const {
    return name == other.name && place == other.place && paths == other.paths && note == other.note;
  }
  template <class Archive>
  void serialize(Archive &archive) {
    archive(name, place, paths, note);
  }
};

inline int run_scenario(char **argv, const std::map<std::string, void (*)()> &scenarios) try {
  const shmem::runtime runtime;
  me = shmem::my_pe();
  pes = shmem::n_pes();
  next_pe = (me + 1) % pes;
  previous_pe = (me + pes - 1) % pes;
  arguments = argv + 2;
  if (std::string(argv[1]) != "all")
    scenarios.at(argv[1])();
  for (const auto &[name, scenario] : scenarios)
    if (std::string(argv[1]) == "all" && name.front() != '-') // Those need arguments, or fail.
      scenario();
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
