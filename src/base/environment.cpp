#include "base/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <mutex>

namespace weft {
namespace {

struct AtLoad {
  std::vector<char *> entries;
  std::vector<std::string> texts; // Programs that set their title overwrite the originals.
};
const AtLoad *at_load = nullptr;

char **lasting_array(std::vector<char *> entries) {
  static std::mutex lock;
  static auto &arrays = *new std::list<std::vector<char *>>;
  entries.push_back(nullptr);
  const std::lock_guard guard(lock);
  return arrays.emplace_back(std::move(entries)).data();
}

std::span<char *const> entries_in(char **array) {
  std::size_t count = 0;
  while (array && array[count])
    ++count;
  return {array, count};
}

} // namespace

std::span<char *const> environment_entries() { return entries_in(environ); }

EnvironmentOverlay::EnvironmentOverlay(std::span<const std::string> assignments)
    : original_(environ) {
  for (const std::string &assignment : assignments)
    if (!std::getenv(assignment.substr(0, assignment.find('=')).c_str()))
      added_.push_back(const_cast<char *>(assignment.c_str()));
  if (added_.empty())
    return;
  std::vector<char *> all = added_;
  std::ranges::copy(environment_entries(), std::back_inserter(all));
  environ = installed_ = lasting_array(std::move(all));
}

EnvironmentOverlay::~EnvironmentOverlay() {
  if (added_.empty())
    return;
  std::vector<char *> rest;
  std::ranges::copy_if(environment_entries(), std::back_inserter(rest),
                       [&](char *entry) { return std::ranges::count(added_, entry) == 0; });
  // A library may have called setenv meanwhile, and that may have freed the original array.
  const bool is_unchanged =
      environ == installed_ && std::ranges::equal(rest, entries_in(original_));
  environ = is_unchanged ? original_ : lasting_array(std::move(rest));
}

void remember_environment() {
  const auto entries = environment_entries();
  at_load = new AtLoad{{entries.begin(), entries.end()}, {entries.begin(), entries.end()}};
}

std::span<const std::string> cleared_environment() {
  const auto now = environment_entries();
  if (!at_load || std::ranges::find_first_of(now, at_load->entries) != now.end())
    return {};
  return at_load->texts;
}

} // namespace weft
