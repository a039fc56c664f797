// Whether this host has more PEs than processors for them, which decides how they wait.
#pragma once

#include "job/job.hpp"

namespace weft::job {

// Call the first before the job's exchange, and the second after it.
void publish_cpus(Job &job);
bool is_oversubscribed(const Job &job);

} // namespace weft::job
