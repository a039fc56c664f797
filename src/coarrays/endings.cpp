// How images start and stop, and the questions about those that have stopped. No image outlives the
// failure of another, so none is ever asked about a failed one.
#include "coarrays/errands.hpp"
#include "coarrays/mpi.hpp"
#include "coarrays/subscripts.hpp"
#include "coarrays/teams.hpp"

#include <pshmem.h>

namespace weft::coarrays {
namespace {

void announce(const char *statement, std::string_view code, bool is_quiet) {
  if (!is_quiet)
    std::fputs(fmt::format("{} {}\n", statement, code).c_str(), stderr);
}

// Normal termination. It returns once all images have begun theirs.
[[gnu::always_inline]] inline void stop() {
  execute("STOP", Activity::ordering, [] { announce_stop("STOP"); });
  images->finalize("STOP");
  finish_mpi_for_program();
}

// A process's status has only eight bits, and must not turn a failure into a success.
int exit_status_for(int code) { return code != 0 && code % 256 == 0 ? EXIT_FAILURE : code; }

// gfortran expects the bounds of this result to start at 0.
void return_indices(Descriptor &result, const std::vector<int> &indices, const int *kind) {
  const int size = kind ? *kind : sizeof(int);
  if (!result.data) {
    result.element_size = size;
    result.rank = 1;
    result.type = Type::integer;
    result.dimensions[0] = {1, 0, std::ssize(indices) - 1};
    result.point_at(std::malloc(std::max(indices.size() * size, 1UL)));
  }
  const std::size_t count = std::min(indices.size(), result.count());
  Section dest(result.data, {Type::integer, size, static_cast<std::size_t>(size)});
  dest.add_axis(count, result.dimensions[0].stride * size);
  assign(dest, Section::packed(reinterpret_cast<const std::byte *>(indices.data()),
                               {Type::integer, sizeof(int), sizeof(int)}, count));
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

// The barrier lets every image give its static coarrays their initial values first.
void _gfortran_caf_init(int *, char ***) {
  join();
  start_mpi_for_program();
  execute(starting, Activity::management, [] { synchronise(starting, *current_team); });
}

void _gfortran_caf_finalize() { stop(); }

[[noreturn]] void _gfortran_caf_stop_numeric(int code, bool is_quiet) {
  announce("STOP", std::to_string(code), is_quiet);
  stop();
  std::exit(exit_status_for(code));
}

[[noreturn]] void _gfortran_caf_stop_str(const char *code, std::size_t length, bool is_quiet) {
  announce("STOP", {code, length}, is_quiet || !code);
  stop();
  std::exit(EXIT_SUCCESS);
}

[[noreturn]] void _gfortran_caf_error_stop(int code, bool is_quiet) {
  announce("ERROR STOP", std::to_string(code), is_quiet);
  pshmem_global_exit(exit_status_for(code));
}

[[noreturn]] void _gfortran_caf_error_stop_str(const char *code, std::size_t length,
                                               bool is_quiet) {
  announce("ERROR STOP", {code, length}, is_quiet);
  pshmem_global_exit(EXIT_FAILURE);
}

[[noreturn]] void _gfortran_caf_fail_image() {
  fail_statement("FAIL IMAGE", "the other images cannot go on without this one, so the job ends");
}

// With no TEAM=, gfortran passes null, or before version 16 the integer -1.
int _gfortran_caf_image_status(int image, void *const *team) {
  constexpr Routine routine = "IMAGE_STATUS";
  return execute(routine, Activity::transfer, [&] {
    const bool has_team = static_cast<int>(reinterpret_cast<std::intptr_t>(team)) != -1;
    return has_stopped(routine, selected_pe(image, has_team ? team : nullptr))
               ? static_cast<int>(Stat::stopped_image)
               : 0;
  });
}

void _gfortran_caf_stopped_images(Descriptor *result, void *const *team, const int *kind) {
  constexpr Routine routine = "STOPPED_IMAGES";
  execute(routine, Activity::transfer, [&] {
    const Team &asked = team_of(team ? *team : nullptr);
    std::vector<int> indices;
    for (int image = 1; image <= asked.size(); ++image)
      if (has_stopped(routine, pe_of(image, asked.pes)))
        indices.push_back(image);
    return_indices(*result, indices, kind);
  });
}

void _gfortran_caf_failed_images(Descriptor *result, void *const *, const int *kind) {
  return_indices(*result, {}, kind);
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
