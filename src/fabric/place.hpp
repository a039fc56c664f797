#pragma once

#include "memory/segments.hpp"

namespace weft::fabric {

// A symmetric location on one PE.
struct Place {
  WorldPe pe;
  memory::Location location;

  Place operator+(std::ptrdiff_t bytes) const { return {pe, location + bytes}; }
};

// Any range that a PE has opened to the others, as they address it.
struct Window {
  static Window in_segment(memory::Location start, std::size_t size) {
    return {start.offset, start.segment, size, true};
  }
  memory::Location location() const { return {key, address}; }

  std::uint64_t address;
  std::uint64_t key;
  std::size_t size : 63;
  std::size_t is_in_segment : 1; // Then the first two hold its location.
};

// One PE's segments, the heap's whole reserved range among them.
using SegmentRanges = std::array<MutableBytes, memory::segment_count>;

} // namespace weft::fabric
