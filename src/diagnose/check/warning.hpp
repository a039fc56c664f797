#pragma once

#include "base/error.hpp"

namespace weft::diagnose {

// Reports a use that Weft tolerates and the specification does not, once for each place.
void warn(Routine routine, std::string_view text);

} // namespace weft::diagnose
