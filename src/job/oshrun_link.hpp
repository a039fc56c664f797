#pragma once

#include "base/launcher_notice.hpp"
#include "base/types.hpp"

#include <string_view>

namespace weft::job {

// Tells oshrun of an event. Returns false if the job has some other launcher.
bool notify_oshrun(LauncherNotice::Event event, WorldPe me, int status = 0,
                   std::string_view text = {});

} // namespace weft::job
