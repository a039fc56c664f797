// Giving variables to PMIx and libfabric, which take their settings only from the environment.
//
// setenv would free the array that another thread's getenv may be reading, and would leave the
// variables for the program and its children to find.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace weft {

// Adds variables for a scope, by pointing `environ` at a copy that is never freed. A variable that
// is set already keeps its value.
class EnvironmentOverlay {
public:
  // Each is "NAME=value", and must last as long as the process: libraries keep what getenv gives.
  explicit EnvironmentOverlay(std::span<const std::string> assignments);
  ~EnvironmentOverlay();
  EnvironmentOverlay(const EnvironmentOverlay &) = delete;
  EnvironmentOverlay &operator=(const EnvironmentOverlay &) = delete;

private:
  char **const original_;
  char **installed_ = nullptr;
  std::vector<char *> added_;
};

// The entries of `environ`, which is null after clearenv.
std::span<char *const> environment_entries();

// Call the first as the library is loaded. If the program has since cleared its environment, the
// second gives all that it held, with the launcher's variables among them. Otherwise it is empty.
void remember_environment();
std::span<const std::string> cleared_environment();

} // namespace weft
