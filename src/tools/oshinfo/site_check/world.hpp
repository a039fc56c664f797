// Printing, and small collectives on private values. They need no symmetric heap, and no memory
// that grows with the job.
#pragma once

#include "base/format.hpp"
#include <shmemx.h>

#include <cstdio>
#include <optional>
#include <string>

namespace weft::site {

// Prints on PE 0, at once: the next operation may end the job.
template <class... Args>
void say(FormatString<Args...> format, Args &&...args) {
  if (shmem_my_pe() != 0)
    return;
  fmt::print(format, std::forward<Args>(args)...);
  std::fflush(stdout);
}

// "1 host", "2 hosts".
std::string count_of(int count, std::string_view noun);

enum class Reduce { sum, min, max };

template <class T>
T reduce(Reduce op, T value, shmem_team_t team = SHMEM_TEAM_WORLD) {
  static T source, dest;
  source = value;
  switch (op) {
  case Reduce::sum: shmem_sum_reduce(team, &dest, &source, 1); break;
  case Reduce::min: shmem_min_reduce(team, &dest, &source, 1); break;
  case Reduce::max: shmem_max_reduce(team, &dest, &source, 1); break;
  }
  return dest;
}

// The lowest PE on which the condition holds.
std::optional<int> first_pe_where(bool condition);

// The root's text, on every PE.
std::string broadcast(std::string_view text, int root);

} // namespace weft::site
