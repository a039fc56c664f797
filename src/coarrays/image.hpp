// This image, and what every entry point needs of it.
#pragma once

#include "api/images.hpp"

#include <map>

namespace weft::coarrays {

using api::AtomicWord;
using Awaiting = api::Images::Awaiting;
using diagnose::Activity;

// A value of TEAM_TYPE is the address of one of these. They last until the program ends.
struct Team {
  int size() const { return static_cast<int>(pes.size()); }

  shmem_team_t handle;
  std::vector<WorldPe> pes; // By image index, less one.
  int own_index;
  int number = -1;
  Team *parent = nullptr;
  std::map<int, std::vector<WorldPe>> siblings = {}; // By number, and with this team among them.
  std::uint64_t id = 0;                              // Equal on all members.
  std::uint64_t collective_births = 0;               // Of coarrays and of further teams.

  std::uint64_t next_id() { return derive_tag(id, ++collective_births); }
};

// These are set by join().
[[gnu::visibility("hidden")]] extern constinit api::Images *images;
[[gnu::visibility("hidden")]] extern constinit Team *current_team;

// The same number on every image, and another in each run.
std::uint64_t seed_of_job();
bool has_stopped(Routine routine, WorldPe pe);

[[noreturn]] void fail_statement(Routine routine, std::string_view text);
[[noreturn]] void throw_no_such_image(int index, std::size_t count);

inline WorldPe pe_of(int index, const std::vector<WorldPe> &pes = current_team->pes) {
  if (index - 1UL >= pes.size()) [[unlikely]]
    throw_no_such_image(index, pes.size());
  return pes[index - 1];
}

// For a variable that has no image selector, gfortran passes the index 0.
inline WorldPe pe_or_own(int index) { return index == 0 ? images->me : pe_of(index); }

// Runs the body of an entry point. Checking and the profile see it as one call, at the program's
// line. An exception ends the job.
[[gnu::always_inline]] inline auto execute(Routine routine, Activity activity, auto body) {
  struct Observed {
    ~Observed() {
      if (entry) [[unlikely]]
        images->leave(entry);
    }
    diagnose::Entry *entry;
  } const observed{images->is_observed
                       ? images->enter(routine, activity, __builtin_return_address(0))
                       : nullptr};
  try {
    return body();
  } catch (const std::exception &error) {
    fail_statement(routine, error.what());
  }
}

// Static coarrays are registered before the main program starts, so several entry points may be
// first.
inline constexpr Routine starting = "starting the images";
void set_up_image();
[[gnu::always_inline]] inline void join() {
  if (images) [[likely]]
    return;
  images = weft_join_images();
  execute(starting, Activity::management, set_up_image);
}

// From here on, has_stopped() is true of this image.
void announce_stop(Routine routine);

// The values of ISO_FORTRAN_ENV's constants, and of two other errors.
enum class Stat {
  unlocked = 0,
  locked,
  locked_other_image,
  repeated_image,
  no_memory = 5014,
  stopped_image = 6000
};

// A statement's STAT= and ERRMSG=. Either may be absent.
class Status {
public:
  explicit Status(int *stat, char *message = nullptr, std::size_t length = 0)
      : stat_(stat), message_(message, message ? length : 0) {
    if (stat)
      *stat = 0;
  }

  // With no STAT=, this throws.
  void report(Stat code, std::string_view text) const;
  // Reports a stopped image unless `have_all_come`, which it returns.
  bool expect(bool have_all_come) const {
    if (!have_all_come) [[unlikely]]
      report(Stat::stopped_image, "an image that must take part has stopped");
    return have_all_come;
  }

private:
  int *stat_;
  std::span<char> message_;
};

} // namespace weft::coarrays
