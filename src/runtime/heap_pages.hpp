// The memory under this PE's heap: how much of it is in use, registered, huge or given back.
#pragma once

#include "base/settings.hpp"
#include "memory/private_pages.hpp"
#include "runtime/call.hpp"

namespace weft::runtime {

class HeapPages {
public:
  HeapPages(const rma::Paths &paths, memory::Segment &segment, std::size_t reserved,
            const Settings &settings);

  std::byte *at(std::size_t offset) const { return segment_.range().data() + offset; }
  std::size_t offset_of(const void *address) const { return segment_.offset_of(address); }

  // The first PE that could not register memory, and on that PE, why.
  struct Refusal {
    int pe;
    std::string reason;
  };

  // Collective. Makes the heap up to `end` symmetric, unless some PE cannot.
  std::optional<Refusal> cover(Call &world, std::size_t end);

  // How many leading bytes of a range may be other than zero. It is the same on every PE.
  std::size_t used_before(std::size_t offset, std::size_t size) const;

  // For a new block. `used` is the size of all blocks.
  void make_huge_if_wanted(std::size_t offset, std::size_t size, std::size_t used);

  void zero(std::size_t offset, std::size_t size);

  // Pages that were never touched stay so at the other end.
  void copy(std::size_t to, std::size_t from, std::size_t size);

  // The range's contents are no longer needed. The second returns how many bytes it has kept.
  void discard(std::size_t offset, std::size_t size) { punch_within(offset, size); }
  std::size_t discard_if_large(std::size_t offset, std::size_t size);

private:
  std::optional<Refusal> register_up_to(Call &world, std::size_t end);
  memory::PrivateVector<MutableBytes> touched_in(std::size_t offset, std::size_t size) const;
  void clear_sparsely(std::size_t offset, std::size_t size);
  MutableBytes punch_within(std::size_t offset, std::size_t size);

  memory::Segment &segment_;
  std::size_t reserved_;
  std::size_t file_offset_;
  fabric::Fabric *pinning_; // The fabric, if its registrations pin pages.
  const std::size_t most_on_huge_pages_;
};

} // namespace weft::runtime
