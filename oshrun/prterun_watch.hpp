// prterun 3.0 exits with status 0 after it has lost a host. Only its message shows the failure.
#pragma once

#include "words.hpp"

namespace weft::oshrun {

// Runs the command, passing on signals and its standard error, and returns the job's true status.
int watch_prterun(Words command);

} // namespace weft::oshrun
