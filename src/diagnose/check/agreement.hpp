#pragma once

#include "runtime/call.hpp"

namespace weft::diagnose {

// Collective. Ends the job, showing each side, unless all PEs are in the same routine with the same
// `arguments`. Routines that may stand for each other give one `family` in place of their names.
void check_same_call(runtime::Call &call, std::string_view arguments, std::string_view family = {});

// The specification equates a barrier with a quiet and a sync, and an inner finalize with a
// barrier.
inline void check_same_sync(runtime::Call &call) { check_same_call(call, "", "sync"); }

} // namespace weft::diagnose
