#include "diagnose/check/warning.hpp"

#include "diagnose/check/checker.hpp"
#include "diagnose/entry.hpp"

namespace weft::diagnose {

void warn(Routine routine, std::string_view text) { warn_at(Entry::site(), routine, text); }

void warn_at(Site site, Routine routine, std::string_view text) {
  static std::mutex lock;
  static auto &given = *new std::set<std::pair<Site, std::string>>; // Exit may still warn.
  std::unique_lock guard(lock);
  if (!modes.checker->warns || !given.emplace(site, text).second)
    return;
  guard.unlock();
  if (modes.checker->findings.is_new_warning(fmt::format("{}{}", text, at(site))))
    report(routine + at(site), fmt::format("portability warning: {}", text));
}

} // namespace weft::diagnose
