#include "hand_off.hpp"

#include "base/error.hpp"
#include "dialects.hpp"

#include <cerrno>

namespace weft::oshrun {

HandOff plan_hand_off(const Options &options, const Layout &layout,
                      const std::optional<Allocation> &allocation) {
  const Launcher launcher = find_launcher(options.launcher, allocation.has_value());
  Words command{launcher.program};
  HostFile hosts(options.dry_run);
  append(command, launcher.dialect == Launcher::Dialect::slurm
                      ? srun_arguments(options, layout, allocation, hosts)
                      : mpirun_arguments(options, layout, launcher.dialect, hosts));
  return {command, launcher.dialect, std::move(hosts)};
}

// The launchers' own limits count whole seconds or minutes, and each gives a different status.
Words by_hand(const HandOff &hand_off, const Options &options) {
  Words command;
  if (options.timeout)
    command = {"timeout", "--foreground", "--verbose", "--kill-after=10",
               fmt::format("{}", options.timeout->count())};
  append(command, hand_off.command);
  return command;
}

Words local_command(const Options &options, const Layout &layout) {
  Words command{program_invocation_name};
  append(command, oshrun_arguments(options, layout));
  return command;
}

} // namespace weft::oshrun
