#pragma once

#include "memory/segments.hpp"

namespace weft::fabric {

// A symmetric location on one PE.
struct Place {
  WorldPe pe;
  memory::Location location;

  Place operator+(std::ptrdiff_t bytes) const { return {pe, location + bytes}; }
};

// A range that a PE has registered apart from its segments, as other PEs address it.
struct Window {
  std::uint64_t address;
  std::uint64_t key;
  std::size_t size;
};

// This PE's own segments, the heap's whole reserved range among them.
using SegmentRanges = std::array<MutableBytes, memory::segment_count>;

} // namespace weft::fabric
