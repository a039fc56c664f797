#pragma once

#include "base/error.hpp"

#include <sys/random.h>

#include <cstdint>

namespace weft {

// A number that no other process can guess.
inline std::uint64_t random_word() {
  std::uint64_t word = 0;
  check_system(getrandom(&word, sizeof word, 0), "draw a random number");
  return word;
}

} // namespace weft
