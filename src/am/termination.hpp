// Detects that nothing is under way anywhere in the job, by Mattern's method of four counters.
//
// In a wave, every PE gives its counts at a moment when it has nothing to do, and they are summed.
// No PE gives its counts for a wave before all have given theirs for the last one. The counts only
// grow, and nothing ends before it has begun. So if as many things have begun, by one wave, as had
// ended by the wave before, then between the two waves none was under way.
//
// The caller sums the waves. The call barrier uses the quickest reduction that the job has. The
// search for a deadlock may never wait, and must not count its own messages.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

namespace weft::am {

class Termination {
public:
  struct Counts {
    std::uint64_t begun = 0;
    std::uint64_t ended = 0;
    std::uint64_t changes = 0; // Of anything else that could give a PE work again.
  };

  // Takes the sums of each wave in turn.
  bool is_shown_by(Counts wave) {
    const std::optional<Counts> last = std::exchange(last_, wave);
    return last && wave.begun == last->ended && wave.changes == last->changes;
  }

private:
  std::optional<Counts> last_;
};

} // namespace weft::am
