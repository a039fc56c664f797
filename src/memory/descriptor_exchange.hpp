// Gives each PE of a host the others' shared files. The first PE gathers and hands out the
// descriptors over a Unix socket, since /proc/PID/fd does not work across PID namespaces.
#pragma once

#include "base/descriptor.hpp"
#include "base/types.hpp"
#include "job/job.hpp"

#include <functional>
#include <vector>

namespace weft::memory {

class DescriptorExchange {
public:
  // Call before the job's exchange. `neighbours` are ascending, and include this PE.
  DescriptorExchange(job::Job &job, std::vector<WorldPe> neighbours);

  // Call after it. `use` sees each neighbour's index and descriptor, this PE's own included.
  using Use = std::function<void(std::size_t index, int fd)>;
  void run(int own_fd, const Use &use);

private:
  void serve(int own_fd, const Use &use);
  void ask(int own_fd, const Use &use);

  const job::Job &job_;
  std::vector<WorldPe> neighbours_;
  Descriptor listener_;
};

} // namespace weft::memory
