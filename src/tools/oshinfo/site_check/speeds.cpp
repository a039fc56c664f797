#include "tools/oshinfo/site_check/speeds.hpp"

#include "base/text.hpp"
#include "tools/oshinfo/site_check/world.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace weft::site {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Unit {
  const char *name;
  bool is_rate;
};
constexpr Unit microseconds{"us", false}, megabytes_per_second{"MB/s", true},
    millions_per_second{"M/s", true};

struct Measurement {
  std::string name;
  Unit unit;
  std::size_t amount; // The operations or bytes of one call.
  std::function<void()> call;
};

// Calls come in runs of growing length, so that reading the clock costs next to nothing.
double seconds_per_call(const std::function<void()> &call, Seconds time) {
  call(); // The first may have to register memory.
  const auto start = Clock::now();
  long calls = 0;
  Seconds elapsed{};
  for (; elapsed < time; elapsed = Clock::now() - start)
    for (const long end = calls + calls / 8 + 1; calls < end; ++calls)
      call();
  return elapsed.count() / calls;
}

// Hosts take turns, so that none sends while it is a target. A ring of odd length needs three.
int turn_of(int host, int hosts) {
  return hosts > 1 && hosts % 2 && host == hosts - 1 ? 2 : host % 2;
}

// Three significant digits, and no exponent.
std::string format_figure(double value) {
  return fmt::format("{:.{}f}", value,
                     std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 6));
}

void measure(const Hosts &hosts, const Measurement &what, Seconds time) {
  say("  {:<34}", fmt::format("{} ({})", what.name, what.unit.name));
  double cost = 0; // In microseconds for each operation or byte.
  for (int turn = 0; turn < 3; ++turn) {
    shmem_barrier_all();
    if (hosts.is_leader() && turn == turn_of(hosts.index(), hosts.count()))
      cost = 1e6 * seconds_per_call(what.call, time) / what.amount;
  }

  const double mean = reduce(Reduce::sum, cost) / hosts.count();
  const double best = reduce(Reduce::min, hosts.is_leader() ? cost : HUGE_VAL);
  const double worst = reduce(Reduce::max, cost);
  for (const double figure : {mean, best, worst})
    say("{:>9}", format_figure(what.unit.is_rate ? 1 / figure : figure));

  const int slowest = first_pe_where(cost == worst).value_or(0);
  const int its_target = first_pe_where(hosts.origin() == slowest).value_or(0);
  const std::string from = broadcast(hosts.name(), slowest);
  say("  {} to {}\n", from, broadcast(hosts.name(), its_target));
}

} // namespace

void measure_speeds(const Hosts &hosts, const Buffers &buffers, std::chrono::milliseconds time) {
  const int pe = hosts.target();
  auto *const remote = buffers.remote().front().as<std::uint64_t>();
  auto *const local = buffers.local().front().as<std::uint64_t>();
  const std::size_t size = std::min(1_MiB, buffers.largest_transfer());
  constexpr std::size_t burst = 1024;

  const auto put_and_quiet = [=] {
    shmem_uint64_p(remote, 1, pe);
    shmem_quiet();
  };
  const auto stream = [=](auto transfer, void *dest, const void *source) {
    return [=] {
      for (int i = 0; i < Buffers::window; ++i)
        transfer(dest, source, size, pe);
      shmem_quiet();
    };
  };
  const auto small_puts = [=] {
    for (std::size_t i = 0; i < burst; ++i)
      shmem_uint64_p(remote + i, i, pe);
    shmem_quiet();
  };
  const auto small_puts_in_session = [=] {
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
    small_puts();
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
  };

  const Measurement measurements[] = {
      {"latency, put and quiet", microseconds, 1, put_and_quiet},
      {"latency, get", microseconds, 1, [=] { shmem_uint64_g(remote, pe); }},
      {"latency, fetch-add", microseconds, 1, [=] { shmem_atomic_fetch_add(remote, 1, pe); }},
      {"bandwidth, put of " + format_size(size), megabytes_per_second, Buffers::window * size,
       stream(shmem_putmem_nbi, remote, local)},
      {"bandwidth, get of " + format_size(size), megabytes_per_second, Buffers::window * size,
       stream(shmem_getmem_nbi, local, remote)},
      {"message rate, put of 8 B", millions_per_second, burst, small_puts},
      {"message rate, batch session", millions_per_second, burst, small_puts_in_session}};

  say("\n{:<36}{:>9}{:>9}{:>9}  {}\n", "Speeds, of one PE on each host:", "mean", "best", "worst",
      "worst pair");
  for (const Measurement &measurement : measurements)
    measure(hosts, measurement, time);
}

} // namespace weft::site
