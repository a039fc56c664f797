// Moves the executable's variables onto the shared file, in place, so that neighbours can map them.
#pragma once

#include "memory/segments.hpp"

namespace weft::memory {

enum class Sharing : std::uint32_t {
  private_to_pe, // The library was opened by a running program, such as an interpreter.
  through_fabric,
  mapped,
};

// What tells one executable from another. Two builds whose variables take the same room count as
// one.
struct ExecutableSizes {
  std::array<std::size_t, segment_count> variables{}; // By segment.
  std::size_t relocated = 0;

  // Whether an offset in this segment, which is not the heap, means the same in both.
  bool matches(const ExecutableSizes &other, std::uint32_t segment) const {
    return variables == other.variables &&
           (segment != relocated_segment || relocated == other.relocated);
  }
};

// One PE's globals, as it describes them to others.
struct GlobalsLayout {
  Sharing sharing = Sharing::private_to_pe;
  ExecutableSizes sizes;
  std::array<std::size_t, segment_count> file_offsets{}; // By segment.

  bool is_mapped_in_place(std::uint32_t segment) const {
    return sharing == Sharing::mapped && sizes.variables[segment] > 0;
  }
};

// Call before the program has threads: a write between the copy and the mapping would be lost.
void share_globals();

// For the first init. The globals are no longer in a file that can be handed on if this process is
// a forked child, or if the program has closed that file.
void share_globals_again();

const GlobalsLayout &globals_layout();

} // namespace weft::memory
