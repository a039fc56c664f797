#pragma once

#include <functional>

namespace weft::diagnose {

// Picks PEs by their numbers in a context's team.
using PeFilter = std::function<bool(int)>;

} // namespace weft::diagnose
