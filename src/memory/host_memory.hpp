// The memory of this PE and of its neighbours.
//
// A neighbour is mapped on first use, since mapping all would cost a host the square of its PE
// count. Its file is held from the start, so that needs nothing of a PE that has stopped or exited.
#pragma once

#include "job/job.hpp"
#include "memory/descriptor_exchange.hpp"
#include "memory/pe_memory.hpp"

#include <mutex>
#include <vector>

namespace weft::memory {

class HostMemory {
public:
  // Makes this PE's own memory. Call before the job's exchange, and attach() after it.
  HostMemory(job::Job &job, std::vector<WorldPe> neighbours, std::size_t inbox_size, HeapSize heap);
  void attach();

  // For a forked child, which must not keep the neighbours' memory alive.
  void disown() { unmapped_files_.clear(); }

  // Ascending, with this PE among them.
  const std::vector<WorldPe> &neighbours() const { return neighbours_; }
  std::optional<std::size_t> index_of(WorldPe pe) const;
  std::size_t own_index() const { return own_index_; }

  // Whether the globals of any of several neighbours could not be shared. All agree on this.
  bool has_globals_on_fabric() const { return has_globals_on_fabric_; }

  const PeMemory &own() const { return memories_[own_index_]; }

  // What other PEs may reach of this one's, the heap's whole reserved range included.
  std::array<MutableBytes, segment_count> own_ranges() const;
  // The same of any neighbour's, as far as it is mapped here.
  std::array<MutableBytes, segment_count> ranges_at(std::size_t index) const;

  // These two map the neighbour if need be. Any thread may call them.
  const PeMemory &memory_at(std::size_t index) const {
    ensure_mapped(neighbours_[index]);
    return memories_[index];
  }
  const Bases &bases_of(WorldPe pe) const {
    if (is_neighbour_[number(pe)])
      ensure_mapped(pe);
    return bases_[number(pe)];
  }

  // For the hot path, by world PE. A neighbour's entry is null until it is mapped.
  const std::vector<Bases> &bases() const { return bases_; }

private:
  void ensure_mapped(WorldPe neighbour) const {
    if (!std::atomic_ref(bases_[number(neighbour)][heap_segment]).load()) [[unlikely]]
      map(neighbour);
  }
  void map(WorldPe neighbour) const;

  std::vector<WorldPe> neighbours_;
  // By world PE. Every remote operation reads it, and would pay for a search or for packed bits.
  std::vector<char> is_neighbour_;
  std::size_t own_index_;
  std::optional<DescriptorExchange> exchange_;
  bool has_globals_on_fabric_ = false;

  mutable std::mutex mapping_;
  mutable std::vector<KeptDescriptor> unmapped_files_; // These two are in neighbours()' order.
  mutable std::vector<PeMemory> memories_;
  mutable std::vector<Bases> bases_;
};

} // namespace weft::memory
