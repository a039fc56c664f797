// The memory of this PE and of its neighbours, all mapped here.
#pragma once

#include "job/job.hpp"
#include "memory/descriptor_exchange.hpp"
#include "memory/pe_memory.hpp"

#include <vector>

namespace weft::memory {

class HostMemory {
public:
  // Makes this PE's own memory. Call before the job's exchange, and attach() after it.
  HostMemory(job::Job &job, std::vector<WorldPe> neighbours, std::size_t mailbox_size,
             HeapSize heap);
  void attach();

  // Ascending, with this PE among them.
  const std::vector<WorldPe> &neighbours() const { return neighbours_; }
  std::optional<std::size_t> index_of(WorldPe pe) const;
  std::size_t own_index() const { return own_index_; }

  // In the order of neighbours().
  const std::vector<PeMemory> &memories() const { return memories_; }
  const PeMemory &own() const { return memories_[own_index_]; }

  // This PE's segments, the heap's whole reserved range among them.
  std::array<MutableBytes, segment_count> own_ranges() const;

  // Indexed by world PE.
  const std::vector<Bases> &bases() const { return bases_; }

private:
  std::vector<WorldPe> neighbours_;
  std::size_t own_index_;
  std::vector<PeMemory> memories_;
  std::vector<Bases> bases_;
  std::optional<DescriptorExchange> exchange_;
};

} // namespace weft::memory
