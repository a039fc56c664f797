// The words of a race's report.
#pragma once

#include "diagnose/race/threads.hpp"

#include <string>

namespace weft::diagnose::race {

// One of the two accesses, with what only its own PE can say of it.
struct Witness {
  Kind kind;
  bool is_known_as_issued; // To the other access.
  std::string routine;     // Empty for a load or store.
  std::string place;

  // The call through which the other access knows of this one's issue. `told` is its routine and
  // place, or empty.
  Step telling = {};
  std::string told = {};
};

// "PE 0 writes with shmem_long_p at heat.c:42 (main)"
std::string describe_access(const Witness &access, const Witness &other);

std::string describe_cure(const Witness &one, const Witness &other);

} // namespace weft::diagnose::race
