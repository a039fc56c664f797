// Allocation over one team. PEs belong to different teams, so each places its own block, and the
// members tell each other where.
#pragma once

#include "memory/arena.hpp"
#include "runtime/call.hpp"

namespace weft::runtime {

class TeamHeap {
public:
  // `area` is a part of this PE's heap range that the world's heap leaves alone.
  TeamHeap(const rma::Paths &paths, rma::TeamBlocks &blocks, MutableBytes area);

  // Collective over the call's team. Each is a barrier, but completes no operations.
  void *allocate(Call &&team, std::size_t size);
  void free(Call &&team, void *block);

  bool has_block_of(std::uint64_t team_tag);

  // Frees every block, at the last finalize.
  void clear();

private:
  struct Owned {
    std::uint64_t team_tag;
    std::optional<fabric::Window> window; // Of whole pages, where the fabric pins memory.
  };

  std::size_t offset_in_heap(const std::byte *address) const;
  std::byte *place(std::size_t size, std::uint64_t team_tag);
  void release(std::byte *block);

  const rma::Paths &paths_;
  rma::TeamBlocks &blocks_;
  const MutableBytes area_;

  std::mutex lock_; // Threads may allocate on different teams at once.
  std::optional<memory::Arena> arena_;
  std::map<std::byte *, Owned> owned_;
  bool has_refused_ = false;
};

} // namespace weft::runtime
