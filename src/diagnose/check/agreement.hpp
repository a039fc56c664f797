#pragma once

#include "diagnose/events.hpp"

namespace weft::diagnose {

// The specification equates a barrier with a quiet and a sync, and an inner finalize with a
// barrier.
inline void check_same_sync(runtime::Call &call) { check_same_call(call, "", "sync"); }

} // namespace weft::diagnose
