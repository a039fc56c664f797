#include "tools/oshinfo/site_check/site_check.hpp"

#include "base/version.hpp"
#include "tools/oshinfo/site_check/checks.hpp"
#include "tools/oshinfo/site_check/speeds.hpp"
#include "tools/oshinfo/site_check/warnings.hpp"
#include "tools/oshinfo/site_check/world.hpp"

namespace weft::site {
namespace {

std::optional<std::string_view> launchers_rank() {
  for (const char *name : {"PMI_RANK", "PMI_ID", "PMIX_RANK"})
    if (const auto rank = environment_variable(name))
      return rank;
  return std::nullopt;
}

// A job can hang in shmem_init, before it has a PE 0, so the launcher's rank picks who prints.
void announce_start() {
  if (launchers_rank().value_or("0") != "0")
    return;
  fmt::print("{}\nStarting the job ...\n", describe_version());
  std::fflush(stdout);
}

void describe_job(const Hosts &hosts, const api::Inspection &library) {
  say("\n{} on {}:\n", count_of(shmem_n_pes(), "PE"), count_of(hosts.count(), "host"));
  const std::string path =
      library.fabric ? fmt::format("provider {}, NIC {}, libfabric {}", library.fabric->provider,
                                   library.fabric->nic, library.fabric->version)
                     : "shared memory only";
  hosts.say_once("  ", {path});

  constexpr const char *advice = "run: oshrun -H HOST1,HOST2 oshinfo --test";
  if (!launchers_rank())
    say("No launcher started this PE, so it tests only itself. To test a network, {}\n", advice);
  else if (shmem_n_pes() == 1)
    say("There is one PE, so it tests only itself. To test a network, {}\n", advice);
  else if (hosts.count() == 1)
    say("All PEs share a host, so no network is tested. To test one, {}\n", advice);
}

int run_job(const Variables &variables, std::chrono::milliseconds measuring_time) {
  api::Inspection library{};
  weft_inspect(library);
  const Hosts hosts(library.has_virtual_host);
  describe_job(hosts, library);

  // Warnings come first, since they may explain a check that ends the job.
  const Buffers buffers;
  const int warnings = warn(hosts, library, variables, buffers);

  say("\nChecks:\n");
  Checklist list(hosts);
  check_transfers(list, hosts, buffers);
  check_strided(list, hosts, buffers);
  check_atomics(list, hosts, buffers);
  check_ordering(list, hosts, buffers);
  check_collectives(list, hosts, buffers);

  if (measuring_time.count() > 0 && shmem_n_pes() > 1)
    measure_speeds(hosts, buffers, measuring_time);

  if (list.failed() > 0)
    say("\nFAILED: {} of {} checks", list.failed(), list.total());
  else
    say("\nPassed: all {} checks", list.total());
  say(", with {}.\n", count_of(warnings, "warning"));
  return list.failed() > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace

int check_site(std::chrono::milliseconds measuring_time) {
  const Variables variables = read_variables(); // shmem_init adds some of its own.
  announce_start();
  shmem_init();
  const int status = run_job(variables, measuring_time);
  shmem_finalize();
  return shmem_my_pe() == 0 ? status : EXIT_SUCCESS; // The launcher need report only one PE.
}

} // namespace weft::site
