// A call of the program's, as the profile sees it.
#pragma once

#include "base/error.hpp"
#include "base/waiting.hpp"
#include "diagnose/symbols.hpp"

#include <array>

namespace weft::diagnose {

// The API's tables give one to each routine that is more than a question. A handler is the
// program's own code, so its time is no part of the library's.
enum class Activity { transfer, ordering, wait, collective, management, handler };
inline constexpr std::array activity_names{"transfer",   "ordering",   "wait",
                                           "collective", "management", "handler"};

// No member has an initial value, so that an Entry costs nothing to make.
struct Call {
  Routine routine;
  Site site;
  Activity activity;
  bool is_recorded;
  bool is_round_trip; // It blocked for a little data from another PE.
  std::size_t bytes;
  Clock::rep began;
};

} // namespace weft::diagnose
