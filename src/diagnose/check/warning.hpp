#pragma once

#include "base/error.hpp"
#include "diagnose/symbols.hpp"

namespace weft::diagnose {

// Reports a use that Weft tolerates and the specification does not. Each comes once for
// its line in the whole job, so this may wait for PE 0.
void warn(Routine routine, std::string_view text);
void warn_at(Site site, Routine routine, std::string_view text);

} // namespace weft::diagnose
