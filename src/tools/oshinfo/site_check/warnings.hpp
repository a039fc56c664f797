// Limits and settings that look wrong, each with its cure.
#pragma once

#include "api/inspection.hpp"
#include "tools/oshinfo/site_check/buffers.hpp"
#include "tools/oshinfo/site_check/hosts.hpp"

#include <map>

namespace weft::site {

// The SHMEM_, SMA_ and FI_ variables of this process, by name.
using Variables = std::map<std::string, std::string>;
Variables read_variables();

// Of the copy that this process has loaded.
// Collective. Prints each distinct warning once, and returns their number.
int warn(const Hosts &hosts, const api::Inspection &library, const Variables &variables,
         const Buffers &buffers);

} // namespace weft::site
