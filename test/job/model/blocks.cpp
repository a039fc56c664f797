// Phases that allocate, resize and free.
#include "model.hpp"

namespace job::model {
namespace {

constexpr size_t most_blocks = 6;

size_t block_size(Dice &dice) {
  return dice.one_in(3) ? dice.size(MiB) : 256 * KiB + dice.below(MiB);
}

void allocate(Model &model) {
  Dice &dice = model.dice;
  const Team &team = dice.one_in(3) ? dice.pick(model.teams) : model.world();
  const size_t size = block_size(dice);
  const bool is_worlds = &team == &model.world();
  const bool is_zeroed = is_worlds && dice.one_in(3);
  const size_t alignment = is_worlds && !is_zeroed && dice.one_in(2) ? 8 << dice.below(18) : 1;

  void *address = nullptr;
  if (is_zeroed)
    address = shmem_calloc(size, 1);
  else if (is_worlds)
    address = alignment > 1 ? shmem_align(alignment, size) : shmem_malloc(size);
  else if (team.has(me()))
    address = shmemx_team_malloc(team.handle, size);
  EXPECT_EQ(address != nullptr, team.has(me()));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % alignment, 0U);

  Block &block = model.blocks.emplace_back(Block{&team, static_cast<std::byte *>(address), size});
  fill(model, block, is_zeroed ? size : 0);
}

void resize(Model &model, Block &block) {
  const size_t before = std::exchange(block.size, block_size(model.dice));
  block.address = static_cast<std::byte *>(shmem_realloc(block.address, block.size));
  fill(model, block, std::min(before, block.size));
}

} // namespace

void fill(Model &model, Block &block, size_t start) {
  for (const int pe : block.team->pes) {
    const std::byte *data = model.dice.data();
    block.copies[pe].resize(block.size);
    std::memcpy(block.copies[pe].data() + start, data, block.size - start);
    if (pe == me())
      std::memcpy(block.address + start, data, block.size - start);
  }
}

void release(const Model &model, const Block &block) {
  if (block.team == &model.world())
    shmem_free(block.address);
  else if (block.team->has(me()))
    shmemx_team_free(block.team->handle, block.address);
}

void change_blocks(Model &model) {
  for (int change = 0; change < 5; change++) {
    const size_t chosen = model.dice.below(most_blocks - 1) + 1;
    if (chosen >= model.blocks.size()) {
      allocate(model);
      continue;
    }
    const auto block = std::next(model.blocks.begin(), chosen);
    if (block->team == &model.world() && model.dice.one_in(2)) {
      resize(model, *block);
    } else {
      release(model, *block);
      model.blocks.erase(block);
    }
  }
}

} // namespace job::model
