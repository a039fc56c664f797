#include "base/error.hpp"
#include "descriptors.hpp"
#include "local_job.hpp"
#include "options.hpp"

#include <cstdlib>

namespace weft::oshrun {
namespace {

int run(const Options &options) {
  switch (options.action) {
  case Options::Action::help: fmt::print("{}", usage()); break;
  case Options::Action::version:
    fmt::print("oshrun ({}) {}\n", PACKAGE_NAME, PACKAGE_VERSION);
    break;
  case Options::Action::run:
    open_standard_streams();
    reserve_descriptors(options.pes);
    return LocalJob(options).run();
  }
  return EXIT_SUCCESS;
}

} // namespace
} // namespace weft::oshrun

int main(int argc, char **argv) {
  int status = EXIT_FAILURE;
  try {
    status = weft::oshrun::run(weft::oshrun::parse_options(argc, argv));
  } catch (const std::exception &error) {
    weft::report("oshrun", error.what());
  }
  // Threads that are stuck in PMIx or in a write must not see the libraries' destructors run.
  weft::flush_output();
  std::_Exit(status);
}
