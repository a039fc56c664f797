// The warnings and races that the job has reported. PE 0 keeps the list, so that each comes once.
// It also prints the races, so that their count comes after them.
#pragma once

#include "diagnose/side_channel.hpp"

#include <set>

namespace weft::diagnose {

// Each call waits for PE 0.
class Findings {
public:
  explicit Findings(SideChannel &channel);

  bool is_new_warning(std::string_view identity);
  void report_race(std::string_view identity, std::string_view text);

  // Prints how many races have come since the last count, and returns whether there have been any.
  // It gives up after a second, since it is for a job that is ending.
  bool summarise_races();

private:
  Packet on_race(Bytes identity_and_text);
  Packet on_summary();

  SideChannel &channel_;
  std::set<std::string> warnings_; // Only one fiber uses each of the two.
  std::set<std::string> races_;
  std::atomic<int> unsummarised_ = 0;
  std::atomic<bool> has_races_ = false;
};

} // namespace weft::diagnose
