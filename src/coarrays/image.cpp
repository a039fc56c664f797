#include "coarrays/image.hpp"

#include "coarrays/errands.hpp"

#include <random>

namespace weft::coarrays {
namespace {

AtomicWord *stop_flag = nullptr; // Symmetric.
std::uint64_t job_seed = 0;

Team *make_initial_team() {
  std::vector<WorldPe> pes;
  pes.reserve(images->count);
  for (int pe = 0; pe < images->count; ++pe)
    pes.push_back(WorldPe(pe));
  return new Team{.handle = images->create_team(pes, "the initial team"),
                  .pes = pes,
                  .own_index = number(images->me) + 1,
                  .id = TagRoot::initial_team_of_images};
}

} // namespace

constinit api::Images *images = nullptr;
constinit Team *current_team = nullptr;

void set_up_image() {
  errands::open();
  current_team = make_initial_team();
  stop_flag = reinterpret_cast<AtomicWord *>(
      images->allocate(starting, current_team->handle, sizeof *stop_flag, true));
  if (!stop_flag)
    throw Error("the symmetric heap has no room; raise SHMEM_SYMMETRIC_SIZE");
  std::random_device entropy;
  job_seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  images->perform(starting, current_team->handle, {mutable_bytes_of(job_seed)});
}

std::uint64_t seed_of_job() { return job_seed; }

bool has_stopped(Routine routine, WorldPe pe) {
  return images->fetch(routine, stop_flag, AtomicOp::fetch, 0, pe) != 0;
}

// Whoever sees the flag can also see all that this image has written.
void announce_stop(Routine routine) {
  end_segment(routine);
  images->fetch(routine, stop_flag, AtomicOp::swap, 1, images->me);
}

void fail_statement(Routine routine, std::string_view text) {
  images->fail_with(routine, text);
  std::abort();
}

void throw_no_such_image(int index, std::size_t count) {
  throw Error("there is no image {}; the team has images 1 to {}", index, count);
}

void Status::report(Stat code, std::string_view text) const {
  if (!stat_)
    throw Error("{}", text);
  *stat_ = static_cast<int>(code);
  std::ranges::fill(message_, ' ');
  text.copy(message_.data(), message_.size());
}

} // namespace weft::coarrays
