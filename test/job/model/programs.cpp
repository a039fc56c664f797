// Runs a program for each seed. WEFT_TEST_SEEDS=FIRST-LAST chooses them.
#include "model.hpp"

#include <cstdlib>
#include <stdexcept>

namespace job::model {
namespace {

constexpr int phases = 12;

alignas(8) std::byte global_block[MiB];

auto seeds() {
  const char *setting = std::getenv("WEFT_TEST_SEEDS");
  int first = 1, last = 3;
  if (setting != nullptr && std::sscanf(setting, "%d-%d", &first, &last) != 2)
    throw std::invalid_argument("WEFT_TEST_SEEDS must be FIRST-LAST");
  return testing::Range(first, last + 1);
}

void compare_memory(Model &model) {
  shmem_barrier_all();
  for (int number = 0; Block & block : model.blocks) {
    if (block.team->has(me())) {
      EXPECT_TRUE(holds(block.address, block.copies[me()].data(), block.size))
          << "in block " << number << " at the end of the phase";
    }
    block.carved = model.dice.below(block.size / 4 + 1);
    number++;
  }
  shmem_barrier_all();
}

class RandomProgram : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, RandomProgram, seeds(),
                         [](const auto &seed) { return "seed" + std::to_string(seed.param); });

TEST_P(RandomProgram, MatchesTheModel) {
  Model model{Dice(GetParam())};
  Team &world = model.teams.emplace_back(Team{{}, SHMEM_TEAM_WORLD});
  for (int pe = 0; pe < n_pes(); pe++)
    world.pes.push_back(pe);
  fill(model, model.blocks.emplace_back(Block{&world, global_block, sizeof global_block}), 0);

  constexpr std::pair<const char *, void (*)(Model &)> kinds[] = {
      {"teams", change_teams},       {"allocation", change_blocks},
      {"traffic", exchange_traffic}, {"collectives", run_collectives},
      {"traffic", exchange_traffic}, {"irregular", run_irregular}};
  for (size_t phase = 0; phase < phases; phase++) {
    const auto [name, run] = phase < std::size(kinds) ? kinds[phase] : model.dice.pick(kinds);
    SCOPED_TRACE(testing::Message() << "phase " << phase << ", " << name);
    run(model);
    compare_memory(model);
    ASSERT_FALSE(HasFailure()) << "To repeat it: WEFT_TEST_SEEDS=" << GetParam() << '-'
                               << GetParam();
  }

  for (model.blocks.pop_front(); !model.blocks.empty(); model.blocks.pop_back())
    release(model, model.blocks.back());
  for (; model.teams.size() > 1; model.teams.pop_back())
    release(model.teams.back());
}

} // namespace
} // namespace job::model
