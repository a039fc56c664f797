// The environment variables through which libfabric's providers are tuned. Providers read them in
// the process's first fi_getinfo, and so before Weft knows which provider it will use.
#pragma once

#include "base/settings.hpp"

namespace weft::fabric {

// Sets those that the user has not. `job` is the launcher's name for the job.
void tune_providers(const Settings &settings, std::string_view job, int job_size);

// rxm's buffers have this size, and it allocates and pins 1,024 at a time.
std::size_t rxm_buffer_size();

// The largest message that rxm sends in one piece. It refuses to connect PEs that differ in this.
std::size_t rxm_eager_limit(bool is_over_tcp);

bool has_registration_cache();

} // namespace weft::fabric
