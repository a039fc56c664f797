// What a profile's numbers mean, in words.
#pragma once

#include "diagnose/profile/tallies.hpp"

namespace weft::diagnose {

std::vector<std::string> advise(const Profile &profile);

// A few lines for the terminal.
std::string summarise(const Profile &profile, const std::vector<std::string> &advice);

} // namespace weft::diagnose
