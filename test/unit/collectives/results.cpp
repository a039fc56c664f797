// Every algorithm gives the right answer on every shape of group.
#include "../support/operations.hpp"
#include "../support/simulation.hpp"
#include "base/error.hpp"

#include <cmath>
#include <set>

namespace weft::collectives {
namespace {

const std::map<std::string_view, int (*)(int)> layouts = {
    {"one host", [](int) { return 0; }},
    {"a host each", [](int rank) { return rank; }},
    {"runs of 3", [](int rank) { return rank / 3; }},
    {"dealt to 3", [](int rank) { return rank % 3; }},
};

// With the table's own choices, and then with each of an operation's algorithms.
void for_each_choice(std::string_view operation, auto visit) {
  std::set<std::string> choices;
  const auto add = [&](const auto &table) {
    if (table.operation == operation)
      for (const auto &rule : table.rules)
        choices.insert(fmt::format("{}={}", operation, rule.name));
  };
  std::apply([&](const auto &...table) { (add(table), ...); }, table::all);
  ASSERT_FALSE(choices.empty());
  visit(nullptr);
  for (const std::string &choice : choices) {
    SCOPED_TRACE(choice);
    const Overrides overrides({choice});
    visit(&overrides);
  }
}

void for_each_simulation(std::string_view operation, std::initializer_list<int> sizes, auto visit) {
  for_each_choice(operation, [&](const Overrides *overrides) {
    for (const auto &[layout, host_of] : layouts)
      for (const int size : sizes) {
        SCOPED_TRACE(fmt::format("{} on {} ranks, {}", operation, size, layout));
        visit(Simulation{size, host_of, overrides});
      }
  });
}

TEST(Collectives, AreRightAtAnyCountAndSize) {
  for (const auto &entry : checked::operations)
    for_each_simulation(entry.first, {1, 2, 3, 4, 5, 6, 7, 9, 18}, [&](const Simulation &setup) {
      setup.run([&](Group &group) {
        for (const std::size_t count : {0, 1, 5, 131})
          for (const bool variant : {false, true})
            entry.second(group, count, variant);
      });
    });
}

TEST(Collectives, AreRightForLongData) {
  for (const auto &entry : checked::operations)
    for_each_simulation(entry.first, {5}, [&](const Simulation &setup) {
      setup.run([&](Group &group) { entry.second(group, 17001, true); });
    });
}

TEST(Collectives, AreRightWhenOneRanksBuffersArePrivate) {
  for (const auto &entry : checked::operations)
    for_each_simulation(entry.first, {6}, [&](Simulation setup) {
      setup.private_rank = 2;
      setup.run([&](Group &group) { entry.second(group, 700, false); });
    });
}

TEST(Collectives, GiveEveryRankAndEveryRunTheSameBits) {
  const auto addend = [](int rank, std::size_t i) {
    return weft::bit_cast<std::uint32_t>(std::ldexp(std::sin(rank + 0.1F * i), rank * 5 % 23));
  };
  for_each_simulation("reduce", {3, 7, 18}, [&](const Simulation &setup) {
    std::set<checked::Words> results;
    for (int run = 0; run < 2; ++run)
      setup.run([&](Group &group) {
        auto data = checked::words(100, [&](std::size_t i) { return addend(group.rank(), i); });
        reduce(group, checked::bytes(data).data(), checked::bytes(data),
               reduction<float, ReduceOp::sum>);
        results.insert(data);
      });
    EXPECT_EQ(results.size(), 1U);
  });
}

TEST(Overrides, ReadAsPeopleTypeThem) {
  const Overrides typed({"reduce=flat", " Reduce = Scatter-Gather ", "SCAN=pipeline"});
  EXPECT_EQ(typed.algorithm_for("reduce"), "scatter-gather");
  EXPECT_EQ(typed.algorithm_for("barrier"), "");
  EXPECT_EQ(typed.fingerprint(),
            Overrides({"scan=pipeline", "reduce=scatter-gather"}).fingerprint());
  EXPECT_NE(typed.fingerprint(), Overrides({"scan=pipeline"}).fingerprint());
}

TEST(Overrides, NameTheValidChoices) {
  const auto complaint = [](const char *item) -> std::string {
    try {
      return std::to_string(Overrides({item}).fingerprint());
    } catch (const Error &error) {
      return error.what();
    }
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "flat, tree, dissemination, two-level",
                      complaint("barrier=ring"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "one of barrier, broadcast", complaint("sum=flat"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "OPERATION=ALGORITHM", complaint("reduce"));
}

} // namespace
} // namespace weft::collectives
