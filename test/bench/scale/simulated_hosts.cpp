// One real sender scatters adds over simulated hosts of 100 PEs. It prints the nanoseconds for each
// add, the adds in each message, and the MiB that it took from malloc.
//
//   simulated_hosts HOSTS
#include "../../unit/support/crowd.hpp"

#include <fmt/format.h>

int main(int argc, char **argv) {
  using namespace weft;
  constexpr std::size_t adds = 10'000'000;
  const auto crowd = std::make_unique<simulated::Crowd>(argc > 1 ? std::atoi(argv[1]) : 1, 100);
  rma::Channel &channel = crowd->channels.take(rma::Ownership::shared);
  const auto start = Clock::now();
  crowd->scatter_adds(channel, adds);
  const std::chrono::duration<double, std::nano> time = Clock::now() - start;
  fmt::print("{:.1f} {} {:.1f}\n", time.count() / adds, crowd->adds / crowd->messages,
             static_cast<double>(crowd->most_memory) / 1_MiB);
  return crowd->adds != adds;
}
