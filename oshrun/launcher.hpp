// Finding the site's launcher, to which oshrun hands a job that spans hosts.
#pragma once

#include <optional>
#include <string>

namespace weft::oshrun {

struct Launcher {
  enum class Dialect { slurm, open_mpi, prrte };

  std::string program; // As it was given: Open MPI takes a full path to hold on every host.
  Dialect dialect;
};

// The launcher that the user chose, or else the best in PATH. Throws an Error that gives the cure.
Launcher find_launcher(const std::optional<std::string> &chosen, bool in_allocation);

} // namespace weft::oshrun
