#include "diagnose/race/suppressions.hpp"

#include "base/text.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace weft::diagnose::race {
namespace {

// All the ways in which people may name a place or a variable.
std::vector<std::string> spellings_of(const std::string &name) {
  std::vector<std::string> spellings{name};
  if (const std::size_t open = name.find(" ("); open != name.npos)
    spellings = {name.substr(0, open), name.substr(open + 2, name.size() - open - 3)};
  spellings.push_back(spellings[0].substr(0, spellings[0].rfind(':'))); // The file.
  if (const std::size_t scope = name.rfind("::"); scope != name.npos)
    spellings.push_back(name.substr(scope + 2));
  return spellings;
}

// Reports give a file without its folder.
std::string cleaned(std::string pattern) {
  std::erase_if(pattern, [](char letter) { return letter == ' ' || letter == '\t'; });
  return pattern.substr(pattern.rfind('/') + 1);
}

} // namespace

bool is_suppressed(std::span<const std::string> patterns, std::span<const std::string> names) {
  for (const std::string &name : names)
    for (const std::string &spelling : spellings_of(name))
      if (std::ranges::any_of(patterns, [&](const std::string &pattern) {
            return fnmatch(cleaned(pattern).c_str(), cleaned(spelling).c_str(), FNM_CASEFOLD) == 0;
          }))
        return true;
  return false;
}

} // namespace weft::diagnose::race
