// oshinfo: what Weft would find and choose on this host, and a check of the hosts of a job.
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "collectives/table.hpp"
#include "fabric/fabric.hpp"
#include "job/topology.hpp"
#include "tools/oshinfo/site_check/site_check.hpp"

#include <getopt.h>

namespace weft {
namespace {

constexpr const char *usage = R"(Usage: oshinfo [--version] [--help]
       oshrun -H HOST,HOST... oshinfo --test [--measure MS]

Prints Weft's version, this host's topology, the libfabric providers that Weft can use with their
protocol thresholds, the collective algorithms, and every setting.

  --test        Check each kind of transfer and atomic between the job's hosts, measure them, and
                warn of limits and settings that look wrong.
  --measure MS  Spend this many milliseconds on each measurement (default 100). 0 skips them.
)";

constexpr std::chrono::milliseconds default_measuring_time{100};

void print_everything() {
  const Settings settings = Settings::from_environment();
  const collectives::Overrides checked(settings.collectives);
  fmt::print("{}\n\nTopology:\n{}", describe_version(), job::Topology().describe());
  fmt::print("\nProviders, best first:\n{}", fabric::describe_providers(settings));
  fmt::print("\nCollectives:\n{}", collectives::describe_algorithms());
  fmt::print("\nSettings:\n{}", describe_settings());
  for (const std::string &hint : misspelt_settings())
    report("oshinfo", hint);
}

std::chrono::milliseconds parse_measuring_time(std::string_view text) {
  if (const auto count = parse_integer(text); count && *count >= 0)
    return std::chrono::milliseconds(*count);
  throw Error("--measure is \"{}\", but must be a whole number of milliseconds from 0 up", text);
}

int run(int argc, char **argv) {
  constexpr option options[] = {{"help", no_argument, nullptr, 'h'},
                                {"version", no_argument, nullptr, 'V'},
                                {"test", no_argument, nullptr, 't'},
                                {"measure", required_argument, nullptr, 'm'},
                                {}};
  bool tests = false;
  std::optional<std::chrono::milliseconds> measuring_time;
  for (int choice = 0; (choice = getopt_long_only(argc, argv, "h", options, nullptr)) != -1;)
    switch (choice) {
    case 'h': fmt::print(usage); return 0;
    case 'V': fmt::print("{}\n", describe_version()); return 0;
    case 't': tests = true; break;
    case 'm': measuring_time = parse_measuring_time(optarg); break;
    default: return 2;
    }
  if (optind < argc)
    throw Error("unexpected argument \"{}\"; see oshinfo --help", argv[optind]);
  if (measuring_time && !tests)
    throw Error("--measure needs --test");

  if (tests)
    return site::check_site(measuring_time.value_or(default_measuring_time));
  print_everything();
  return 0;
}

} // namespace
} // namespace weft

int main(int argc, char **argv) try {
  return weft::run(argc, argv);
} catch (const std::exception &error) {
  weft::fail_with("oshinfo", error.what());
}
