// The page, its JSON twin and the timeline, as PE 0 writes them.
#pragma once

#include "base/settings.hpp"
#include "diagnose/profile/tallies.hpp"

#include <filesystem>
#include <functional>

namespace weft::diagnose {

class ProfileFiles {
public:
  // Throws now, before the program has run, if a file could not be written. It changes none.
  explicit ProfileFiles(const Settings &settings);

  // Asks `fetch` once for each PE, in order, and prints the summary.
  using Fetch = std::function<std::pair<PeTally, std::vector<Slice>>(int pe)>;
  void write(int pes, const Fetch &fetch) const;

private:
  // Each is empty if it is not wanted, and absolute, since the program may change its directory.
  std::filesystem::path page_;
  std::filesystem::path data_;
  std::filesystem::path timeline_;
};

} // namespace weft::diagnose
