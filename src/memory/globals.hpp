// Moves the executable's variables onto the shared file, in place, so that neighbours can map them.
#pragma once

#include "memory/segments.hpp"

namespace weft::memory {

enum class Sharing : std::uint32_t {
  private_to_pe, // The library was opened by a running program, such as an interpreter.
  through_fabric,
  mapped,
};

// One PE's globals, as it describes them to others. Entries are indexed by segment.
struct GlobalsLayout {
  Sharing sharing = Sharing::private_to_pe;
  std::array<std::size_t, segment_count> sizes{};
  std::array<std::size_t, segment_count> file_offsets{};
};

// Call before the program has threads: a write between the copy and the mapping would be lost.
void share_globals();

// A forked child's globals are private again. If it is to be a PE, it must share its own.
void share_globals_if_forked();

const GlobalsLayout &globals_layout();

} // namespace weft::memory
