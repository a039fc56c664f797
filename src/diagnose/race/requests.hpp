// The requests whose accesses are not known when they start, as the race detector sees them.
#pragma once

#include "diagnose/race/detector.hpp"
#include "rma/triggers.hpp"

namespace weft::diagnose::race {

// Call on the thread that arms the operation, before it can fire.
void follow_trigger(Detector &detector, runtime::Request &request, rma::Triggered &triggered);

// Call before the receive is posted. It must last as long as the request.
void follow_receive(Detector &detector, runtime::Request &request,
                    const p2p::StartedReceive &receive);

} // namespace weft::diagnose::race
