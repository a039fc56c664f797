// How many PEs share each of this host's processors, which decides how they wait.
#pragma once

#include "job/job.hpp"

namespace weft::job {

// Call the first before the job's exchange, and the second after it.
void publish_cpus(Job &job);
int pes_per_processor(const Job &job); // Rounded up.

} // namespace weft::job
