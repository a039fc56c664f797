#include "progress/hold.hpp"

#include "../support/cluster.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

using namespace std::chrono_literals;

// An engine with no network, whose thread is never allowed to start.
struct LoneEngine {
  Doorbell bell{};
  progress::Engine engine{bell, false, nullptr};
};

struct NamedTimer final : Timer {
  NamedTimer(std::string &log, char name) : log(log), name(name) {}
  void on_deadline(Clock::time_point, Program) override { log += name; }

  std::string &log;
  const char name;
};

TEST(Deadlines, APollRunsWhatIsDueAndTheProgressThreadRunsAll) {
  LoneEngine lone;
  Deadlines &deadlines = lone.engine.deadlines;
  std::string log;
  NamedTimer a(log, 'a'), b(log, 'b'), c(log, 'c');
  const Clock::time_point start = Clock::now();
  deadlines.set(a, start + 3s);
  deadlines.set(b, start + 2s);
  deadlines.set(c, start + 9s);
  deadlines.set(a, start + 1s);
  deadlines.set(b, start + 8s); // It keeps the earlier time.

  EXPECT_FALSE(deadlines.is_due(start));
  deadlines.run(start + 5s, Program::polls);
  EXPECT_EQ(log, "ab");
  deadlines.set(a);
  EXPECT_FALSE(deadlines.is_due(start + 5s));
  EXPECT_TRUE(deadlines.is_due(start + 5s + Deadlines::grain));
  deadlines.run(start + 5s, Program::is_near);
  EXPECT_EQ(log, "abac");
  EXPECT_TRUE(deadlines.is_empty());
}

TEST(Hold, LastsLongerTheMoreBatchesAreFillingAndSparesTheHoldersLock) {
  LoneEngine lone;
  lone.engine.hold_per_batch = 1h;
  int times_locked = 0;
  progress::Hold hold(lone.engine, [&](Clock::time_point held_by) {
    ++times_locked;
    hold.release<progress::Held>(held_by, [&](progress::Held &held) { hold.remove(held); });
  });
  std::array<progress::Held, 6> batches;
  for (progress::Held &batch : batches)
    hold.add(batch);

  lone.engine.poll(Clock::now() + 9h);
  lone.engine.deadlines.run(Clock::now() + 9h, Program::is_near);
  EXPECT_EQ(times_locked, 0);
  lone.engine.poll(Clock::now() + 10h);
  EXPECT_EQ(hold.count(), 0U);
  EXPECT_TRUE(lone.engine.deadlines.is_empty());
}

TEST(Hold, CallsLeaveWhenTheProgramHasAndAreTriedAgainUntilThereIsCredit) {
  Cluster cluster({.hosts = 1, .pes_per_host = 2});
  Pe &caller = cluster[0], &target = cluster[1];
  const auto run_timers = [&](Program program) {
    caller.engine.deadlines.run(Clock::now(), program);
    target.messenger.poll();
  };
  caller.calls.open();
  caller.calls.append(WorldPe{1}, 0, {});
  run_timers(Program::is_near);
  EXPECT_EQ(target.receiver.unreceived(am::Traffic::call), 0U);
  run_timers(Program::is_away);
  EXPECT_GT(target.receiver.unreceived(am::Traffic::call), 0U);

  const std::vector<std::byte> payload(3 * am::Credit::promised);
  caller.calls.append(WorldPe{1}, 0, payload);
  for (int tick = 0; tick < 100; ++tick)
    run_timers(Program::is_away);
  EXPECT_LT(target.receiver.unreceived(am::Traffic::call), payload.size());
  for (int tick = 0; tick < 100; ++tick) {
    target.engine.serve_other_pes();
    run_timers(Program::is_away);
  }
  EXPECT_GT(target.receiver.unreceived(am::Traffic::call), payload.size());
  EXPECT_TRUE(caller.engine.deadlines.is_empty());
}

} // namespace
} // namespace weft::simulated
