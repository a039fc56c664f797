// Finding the team that the program has named.
#pragma once

#include "coarrays/image.hpp"

namespace weft::coarrays {

// Throws unless this is a value that FORM TEAM or GET_TEAM has given. Null is the current team.
Team &team_of(void *value);
// The PEs of a sibling of the current team, or with -1 of the initial team.
const std::vector<WorldPe> &pes_of_team_number(int number);

// For an image selector, which may have TEAM= or TEAM_NUMBER=.
inline WorldPe selected_pe(int image, void *const *team, const int *team_number = nullptr) {
  if (team) [[unlikely]]
    return pe_of(image, team_of(*team).pes);
  return team_number ? pe_of(image, pes_of_team_number(*team_number)) : pe_of(image);
}

} // namespace weft::coarrays
