// A triggered operation, as the race detector sees it.
#pragma once

#include "diagnose/race/detector.hpp"
#include "rma/triggers.hpp"

namespace weft::diagnose::race {

// Call on the thread that arms the operation, before it can fire.
void follow_trigger(Detector &detector, runtime::Request &request, rma::Triggered &triggered);

} // namespace weft::diagnose::race
