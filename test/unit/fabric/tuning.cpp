#include "fabric/ofi/tuning.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace weft::fabric {
namespace {

// Other tests load libfabric untuned, and before version 1.13 it would then abort at a fork.
const int allows_fork = setenv("RDMAV_FORK_SAFE", "1", 0);

// A process is tuned once, so each case runs in a child.
void expect_universe(const char *provider, int job_size, const char *given, const char *expected) {
  const auto tune = [&] {
    given ? setenv("FI_UNIVERSE_SIZE", given, 1) : unsetenv("FI_UNIVERSE_SIZE");
    Settings settings;
    settings.ofi_providers = {provider};
    tune_providers(settings, "job", job_size);
    const ProviderScope scope;
    std::fprintf(stderr, "<%s>", std::getenv("FI_UNIVERSE_SIZE"));
    std::_Exit(0);
  };
  EXPECT_EXIT(tune(), testing::ExitedWithCode(0), std::string("<") + expected + ">");
}

TEST(Tuning, QueuesGrowWithTheJobAsFarAsACardAllows) {
  expect_universe("verbs", 2, nullptr, "16");
  expect_universe("verbs", 5000, nullptr, "10000");
  expect_universe("cxi", 100000, nullptr, "16383");
}

TEST(Tuning, OverTcpTheyStaySmall) { expect_universe("tcp", 5000, nullptr, "1024"); }

TEST(Tuning, TheUsersValueStands) { expect_universe("verbs", 5000, "7", "7"); }

} // namespace
} // namespace weft::fabric
