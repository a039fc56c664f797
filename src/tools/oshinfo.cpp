// oshinfo: what Weft would find and choose on this host.
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/version.hpp"
#include "collectives/table.hpp"
#include "fabric/fabric.hpp"
#include "job/topology.hpp"

#include <getopt.h>

namespace weft {
namespace {

constexpr const char *usage = R"(Usage: oshinfo [--version] [--help]

Prints Weft's version, this host's topology, the libfabric providers that Weft can use with their
protocol thresholds, the collective algorithms, and every setting.
)";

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

int run(int argc, char **argv) {
  constexpr option options[] = {
      {"help", no_argument, nullptr, 'h'}, {"version", no_argument, nullptr, 'V'}, {}};
  const int choice = getopt_long_only(argc, argv, "h", options, nullptr);
  if (choice == '?')
    return 2;
  if (optind < argc)
    throw Error("unexpected argument \"{}\"; see oshinfo --help", argv[optind]);

  if (choice == 'h')
    fmt::print(usage);
  else if (choice == 'V')
    fmt::print("{}\n", describe_version());
  else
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
