// Gives each PE of a host the others' shared files. The first PE gathers and hands out the
// descriptors over a Unix socket, since /proc/PID/fd does not work across PID namespaces.
#pragma once

#include "base/kept_descriptor.hpp"
#include "base/types.hpp"
#include "job/job.hpp"

#include <vector>

namespace weft::memory {

class DescriptorExchange {
public:
  // Call before the job's exchange. `neighbours` are ascending, and include this PE.
  DescriptorExchange(job::Job &job, std::vector<WorldPe> neighbours);

  struct Outcome {
    std::vector<KeptDescriptor> files; // In the order of `neighbours`. This PE's own is empty.
    bool any_needs_fabric;
  };

  // Call after it.
  Outcome run(int own_fd, bool needs_fabric);

private:
  Outcome serve(int own_fd, bool needs_fabric);
  Outcome ask(int own_fd, bool needs_fabric);

  const job::Job &job_;
  std::vector<WorldPe> neighbours_;
  Descriptor listener_;
};

} // namespace weft::memory
