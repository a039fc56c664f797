#include "runtime/runtime.hpp"

#include "collectives/collectives.hpp"
#include "job/resources.hpp"
#include "memory/executable.hpp"

namespace weft::runtime {

namespace {

// Equal on all PEs whose global variables take the same room.
std::uint64_t digest_of_variables() {
  std::uint64_t digest = 0;
  for (const std::size_t size : memory::globals_layout().sizes.variables)
    digest = derive_tag(digest, size);
  return digest;
}

// What a PE knows of its program without reading it.
struct ProgramFile {
  std::uint64_t outline;
  std::uint64_t path;
};

// Returns a digest of each PE's program. Two files with one outline may be copies, or may have
// their globals in different orders. Only their contents can tell, so only such files are read.
std::vector<std::uint64_t> identify_programs(Call &world, const ProgramFile &own) {
  const bool has_lookalike =
      std::ranges::any_of(collectives::gather_all(world, own), [&](const ProgramFile &other) {
        return other.outline == own.outline && other.path != own.path;
      });
  return collectives::gather_all(world, has_lookalike ? memory::executable().digest_of_contents()
                                                      : own.outline);
}

} // namespace

constinit Global global;

Runtime::Runtime(job::Job &job, rma::Observer &observer)
    : wiring(job, global.segments, observer), global_exit(wiring, last_writes),
      teams(wiring.paths, default_context()), overrides(wiring.settings.collectives),
      triggers(wiring.messenger, wiring.paths, default_context()) {}

void Runtime::prepare_for_call(Routine routine) {
  if (global_exit.has_begun())
    GlobalExit::abandon_caller();
  if (handlers.is_running_here())
    fail(routine, "a handler of a remote call cannot take part in a collective; leave that to the "
                  "code that follows shmemx_call_barrier");
  deferred.make();
  default_context().check_open(routine); // One of those may have been the last finalize.
}

void Runtime::learn_hosts(Routine routine) {
  const memory::HostMemory &host = wiring.host;
  const memory::GlobalsLayout &globals = memory::globals_layout();
  struct Introduction {
    Teams::Seat seat;
    std::uint64_t executable;
    std::uint32_t maps_all_neighbours;
    std::uint32_t budget;
  } own{{host.neighbours().front(), std::ssize(host.neighbours()) > collectives::table::few
                                        ? job::locality_of(job::allowed_cpus())
                                        : job::Locality{}},
        derive_tag(static_cast<std::uint64_t>(globals.sharing), globals.sizes.relocated),
        !host.has_globals_on_fabric() && host.neighbours().size() <= fabric::most_targets,
        wiring.connection_budget()};
  own.executable = derive_tag(own.executable, digest_of_variables());

  Call world = call_world(routine);
  std::vector<Teams::Seat> seats;
  std::vector<WorldPe> leaders;
  bool &is_one_executable = wiring.paths.is_one_executable = true;
  std::uint32_t budget = 0;
  bool partners_can_apply = wiring.settings.aggregates_by_host;
  for (const Introduction &each : collectives::gather_all(world, own)) {
    seats.push_back(each.seat);
    leaders.push_back(each.seat.leader);
    is_one_executable &= each.executable == own.executable;
    partners_can_apply &= each.maps_all_neighbours != 0;
    budget = std::max(budget, each.budget);
  }
  teams.learn_seats(std::move(seats));
  if (!wiring.network)
    return;
  global_exit.learn_hosts(leaders);
  // A partner maps a neighbour's globals only if they are laid out as its own.
  if (!partners_can_apply || !is_one_executable)
    return;
  wiring.network->learn_hosts({wiring.job.me(), leaders});
  if (wiring.network->hosts().most_strangers() > budget)
    wiring.messenger.limit_connections(budget);
}

// These collectives go without datagrams, which connects the PEs that meet in a barrier. A program
// that later uses up its descriptors can then still finalize.
void Runtime::meet(Routine routine) {
  const auto suspend_datagrams = [&](bool is_suspended) {
    if (wiring.network)
      wiring.network->datagram_policy.is_suspended = is_suspended;
  };
  suspend_datagrams(true);
  if (wiring.fabric || wiring.job.size() > collectives::table::few)
    learn_hosts(routine);

  // PEs that chose different algorithms or modes would wait for each other for ever.
  const Settings &settings = wiring.settings;
  using Choices = std::array<std::size_t, 5>;
  const ProgramFile program{memory::executable().outline, memory::digest_of_executables_path()};
  const std::uint64_t file = derive_tag(program.outline, program.path);
  const Choices own{overrides.fingerprint(),
                    settings.check + 2U * settings.profile.empty() + 4U * settings.trace.empty(),
                    static_cast<std::size_t>(settings.alltoallv_check), file, ~file};
  Call world = call_world(routine);
  const Choices least = collectives::agree(world, own, [](Choices a, const Choices &b) {
    std::ranges::transform(a, b, a.begin(), std::ranges::min);
    return a;
  });
  if (least[0] != own[0])
    throw Error("SHMEM_COLLECTIVES must be the same on every PE");
  if (least[1] != own[1])
    throw Error("SHMEM_CHECK, SHMEM_PROFILE and SHMEM_TRACE must each be set on every PE or on "
                "none; mpirun passes a variable to other hosts only with -x");
  if (least[2] != own[2])
    throw Error("SHMEM_ALLTOALLV_TSIZE_CHK must be the same on every PE");
  if (least[3] != ~least[4]) // The least digest and the greatest.
    teams.learn_executables(identify_programs(world, program));
  active_overrides = settings.collectives.empty() ? nullptr : &overrides;

  heap.emplace(call_world(routine), wiring.paths, global.segments[memory::heap_segment], settings);
  rma::block_before = [](const void *address) {
    Runtime *runtime = global.running;
    return runtime ? runtime->heap->block_before(address) : std::nullopt;
  };
  team_heap.emplace(wiring.paths, wiring.team_blocks, heap->area_for_teams());
  suspend_datagrams(false);
}

} // namespace weft::runtime
