// Owns this layer's parts, and starts those that the settings ask for.
#pragma once

#include "runtime/diagnostics.hpp"

namespace weft::diagnose {

// The one object, which lasts as long as the process. From the first call on, this PE can say where
// it is.
runtime::Diagnostics &diagnostics();

} // namespace weft::diagnose
