#include "hand_off.hpp"

#include "base/error.hpp"
#include "dialects.hpp"

#include <unistd.h>

#include <cerrno>

namespace weft::oshrun {

HandOff plan_hand_off(const Options &options, const Layout &layout,
                      const std::optional<Allocation> &allocation) {
  const Launcher launcher = find_launcher(options.launcher, allocation.has_value());
  Words command;
  // The launchers' own limits count whole seconds or minutes, and each gives a different status.
  if (options.timeout)
    command = {"timeout", "--foreground", "--verbose", "--kill-after=10",
               fmt::format("{}", options.timeout->count())};
  command.push_back(launcher.program);
  append(command, launcher.dialect == Launcher::Dialect::slurm
                      ? srun_arguments(options, layout, allocation)
                      : mpirun_arguments(options, layout, launcher.dialect));
  return {command, launcher.dialect};
}

Words local_command(const Options &options, const Layout &layout) {
  Words command{program_invocation_name};
  append(command, oshrun_arguments(options, layout));
  return command;
}

void become(Words command) {
  execvp(command.front().c_str(), null_terminated(command).data());
  throw_system_error("run " + command.front());
}

} // namespace weft::oshrun
