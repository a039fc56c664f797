// What the program has left undone at the last finalize, and what the user is told about it.
#pragma once

#include "base/error.hpp"
#include "p2p/receiver.hpp"
#include "rma/triggers.hpp"

namespace weft::runtime {

// Fires the operations that are due, and withdraws the rest with a warning.
void end_triggers(Routine routine, rma::Triggers &triggers);

// Call once no message or notice of the program's is on its way.
void report_unreceived(Routine routine, p2p::Receiver &receiver);

} // namespace weft::runtime
