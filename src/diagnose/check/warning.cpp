#include "diagnose/check/warning.hpp"

#include "diagnose/entry.hpp"

#include <mutex>
#include <set>

namespace weft::diagnose {

void warn(Routine routine, std::string_view text) {
  static std::mutex lock;
  static auto &given = *new std::set<std::pair<Site, std::string>>; // Exit may still warn.
  const std::lock_guard guard(lock);
  if (given.emplace(Entry::site(), text).second)
    report(routine + at(Entry::site()), fmt::format("portability warning: {}", text));
}

} // namespace weft::diagnose
