#pragma once

#include "fabric/fabric.hpp"
#include "memory/executable.hpp"
#include "memory/host_memory.hpp"
#include "rma/channels.hpp"
#include "rma/team_blocks.hpp"

namespace weft::rma {

class Context;

// While there is one, contexts have no shortcuts, so the entry points can show it every operation.
class Observer {
public:
  // Every quiet comes here, those within other routines too. No `pes` stands for all.
  virtual void before_quiet(Context &context, Routine routine, std::span<const int> pes) = 0;

protected:
  ~Observer() = default;
};

// The ways from this PE to the others.
struct Paths {
  WorldPe me;
  int job_size;
  const memory::Segments &segments;
  const TeamBlocks &team_blocks;
  const memory::HostMemory &host;
  fabric::Fabric *fabric; // These two may be null, but only if every PE is a neighbour.
  Channels *channels;
  bool has_neighbour_on_fabric;   // One whose globals could not be mapped.
  Observer *observer;             // Null unless the job is being checked or profiled.
  bool is_one_executable = false; // Known to be, on every PE.

  // Where a PE has its copy of an object, in a segment or in a team's block, if it has one.
  std::optional<memory::Location> locate_on(WorldPe pe, const volatile void *address,
                                            std::size_t bytes = 1) const {
    if (const auto location = segments.locate(address, bytes)) [[likely]]
      return location;
    const TeamBlocks::Handle block = team_blocks.find(address);
    if (!block || !block->starts.contains(pe) ||
        bytes > block->bytes.size() - block->offset_of(address))
      return std::nullopt;
    return memory::Location{memory::heap_segment, block->starts.at(pe) + block->offset_of(address)};
  }

  // Null where the location is beyond the fabric.
  std::byte *mapping_of(WorldPe pe, memory::Location location) const {
    std::byte *base = host.bases_of(pe)[location.segment];
    return base ? base + location.offset : nullptr;
  }

  // The same for a location that the PE itself has named. That holds in any executable's globals.
  std::byte *mapping_named_by(WorldPe pe, memory::Location location) const {
    if (std::byte *mapped = mapping_of(pe, location)) [[likely]]
      return mapped;
    const auto index = host.index_of(pe);
    std::byte *base = index ? host.memory_at(*index).globals_in(location.segment) : nullptr;
    return base ? base + location.offset : nullptr;
  }

  // False for the globals of a PE that runs a different executable.
  bool reaches(WorldPe pe, memory::Location location) const {
    return location.segment == memory::heap_segment || mapping_of(pe, location) ||
           (fabric && (is_one_executable || fabric->executable_of(pe).matches(
                                                memory::globals_layout().sizes, location.segment)));
  }

  // The same two questions for a constant. One that has no location is the same on every PE.
  static std::optional<memory::Location> locate_constant(const void *address) {
    const Bytes relocated =
        memory::executable().relocated.first(memory::globals_layout().sizes.relocated);
    if (!encloses(relocated, address, 1))
      return std::nullopt;
    return memory::Location{memory::relocated_segment, offset_in(relocated, address)};
  }
  bool reaches_constant(WorldPe pe, const void *address) const {
    return memory::globals_layout().sharing == memory::Sharing::private_to_pe ||
           reaches(pe,
                   locate_constant(address).value_or(memory::Location{memory::globals_segment, 0}));
  }
};

} // namespace weft::rma
