// The memory that belongs to the calling thread: its stack, and its thread-local variables.
#pragma once

#include "diagnose/race/byte_set.hpp"

#include <vector>

namespace weft::hooks {

struct ThreadMemory {
  ThreadMemory();

  bool is_thread_local(diagnose::race::Address address) const {
    return std::ranges::any_of(variables, [&](const auto &block) { return block.holds(address); });
  }

  diagnose::race::Interval stack;
  std::vector<diagnose::race::Interval> variables; // A block for the program, and each library.
};

} // namespace weft::hooks
