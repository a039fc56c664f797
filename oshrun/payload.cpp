#include "payload.hpp"

#include <algorithm>

namespace weft::oshrun {

bool is_plain(std::string_view word) {
  return needs_no_quotes(word) && word != ":" && !word.starts_with('-') && !word.ends_with('=');
}

Words payload(const Words &assignments, const Words &command) {
  if (assignments.empty() && std::ranges::all_of(command, is_plain))
    return command;
  const std::string exports = assignments.empty() ? "" : "export " + for_shell(assignments) + "; ";
  return {"/bin/sh", "-c", exports + "exec " + for_shell(command)};
}

} // namespace weft::oshrun
