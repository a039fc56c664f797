// A profile's forms as data. Only this file's source knows the JSON library.
#pragma once

#include "diagnose/profile/tallies.hpp"

#include <span>

namespace weft::diagnose {

// For the way from a PE to PE 0.
std::vector<std::uint8_t> pack(const PeTally &tally);
PeTally unpack(const std::vector<std::uint8_t> &packed);

// docs/profiling.md describes the fields.
std::string to_json(const Profile &profile, const std::vector<std::string> &advice);

// One PE's events in the Trace Event Format, with commas between them.
std::string trace_events(int pe, const PeTally &tally, std::span<const Slice> slices);

} // namespace weft::diagnose
