// Decides when the pages of freed blocks go back to the system, from the sizes of the calls alone.
//
// A loop that allocates and frees must find its pages still there, so some are always allowed to
// stay. The allowance grows when a program asks again for memory that was given back.
#pragma once

#include "base/types.hpp"

#include <algorithm>
#include <utility>

namespace weft::runtime {

class IdleMemory {
public:
  void note_freed(std::size_t bytes) { idle_ += bytes; }

  void note_allocated(std::size_t bytes) {
    const std::size_t reused = std::min(bytes, idle_);
    const std::size_t missed = std::min(bytes - reused, given_back_);
    idle_ -= reused;
    given_back_ -= missed;
    allowance_ = std::min(allowance_ + missed, largest_allowance);
  }

  // If this returns true, the caller gives all the idle pages back.
  bool take_if_excessive() {
    if (idle_ <= allowance_)
      return false;
    given_back_ += std::exchange(idle_, 0);
    return true;
  }

private:
  static constexpr std::size_t largest_allowance = 128_MiB;

  std::size_t allowance_ = 32_MiB;
  std::size_t idle_ = 0;
  std::size_t given_back_ = 0;
};

} // namespace weft::runtime
