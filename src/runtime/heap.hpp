// Collective allocation.
//
// PE 0 places each block, and tells the others in the barrier that allocation needs anyway. The
// same exchange checks that all asked for the same thing. Every PE keeps the same accounts, so all
// know without asking whether the heap is full, and whether a second exchange must follow.
#pragma once

#include "memory/arena.hpp"
#include "runtime/heap_pages.hpp"
#include "runtime/idle_memory.hpp"
#include "runtime/quarantine.hpp"

#include <unordered_map>

namespace weft::runtime {

// Says why an allocation gives null. `reason` is left out if the size itself must be a mistake.
void report_refusal(Routine routine, std::size_t size, std::string_view reason);

class Heap {
public:
  enum class Fill { anything, zero };

  // Collective, as all that takes a Call is. Each is a barrier, but completes no operations.
  // Under checking the heap leaves gaps between blocks and is slow to reuse them, so that a stray
  // address falls in none.
  Heap(Call &&world, const rma::Paths &paths, memory::Segment &segment, const Settings &settings);

  void *allocate(Call &&world, std::size_t size, std::size_t alignment, Fill fill);
  void *reallocate(Call &&world, void *block, std::size_t size);
  void free(Call &&world, void *block);

  // Frees every block, at the last finalize.
  void clear();

  // Why an address cannot be freed or resized.
  struct Complaint {
    enum class Kind { outside_heap, not_allocated, inside_block } kind;
    std::string text;
  };
  std::optional<Complaint> complaint_about(void *block) const;

  std::optional<Bytes> block_before(const void *address) const;

  std::size_t capacity() const { return size_.capacity; }
  std::size_t used() const { return used_; }

  // The end of the range, where this heap places nothing.
  MutableBytes area_for_teams() const;

private:
  using Offset = std::optional<std::size_t>;

  struct Request {
    std::size_t size;
    std::uint64_t detail; // The other arguments, which must be equal too.
  };

  Offset place(std::size_t size, std::size_t alignment);
  Offset agree_on(Call &world, Request request, Offset decision);
  [[noreturn]] static void fail_disagreement(Call &world, Request request);
  std::size_t offset_of_block(Routine routine, void *block) const;
  void record(std::size_t offset, std::size_t size);
  void release(std::size_t offset);
  void give_back_idle_pages();
  void *refuse(const Call &world, std::size_t size, std::string_view reason, int speaker = 0);
  std::string why_refused(std::size_t growth) const;

  const bool decides_;
  const std::size_t gap_; // After each block. Zero unless checking.
  const memory::HeapSize size_;
  HeapPages pages_;
  std::optional<memory::Arena> arena_;                  // PE 0's, from its first block on.
  std::unordered_map<std::size_t, std::size_t> blocks_; // Sizes, by offset.
  Quarantine quarantine_;
  IdleMemory idle_;
  std::size_t used_ = 0;
  bool has_refused_ = false;
};

} // namespace weft::runtime
