// Address translation. Addresses differ between PEs, so a symmetric object is named by a segment
// and an offset, which a table of bases turns into an address in any neighbour's memory.
#pragma once

#include "base/types.hpp"

#include <array>
#include <atomic>
#include <optional>

namespace weft::memory {

// The heap, then the executable's writable ranges. Only the medium code model makes a second.
// The last segment is free unless there is a third, and then holds a copy of the relocated
// constants.
inline constexpr std::uint32_t heap_segment = 0;
inline constexpr std::uint32_t globals_segment = 1;
inline constexpr std::uint32_t relocated_segment = 3;
inline constexpr std::uint32_t segment_count = 4;
inline constexpr std::size_t largest_segment = 32768_GiB;

// One word, so that it travels in a register.
struct Location {
  std::uint64_t segment : 8;
  std::uint64_t offset : 56;

  Location operator+(std::ptrdiff_t bytes) const {
    return {segment, offset + static_cast<std::uint64_t>(bytes)};
  }
};

// Where this process sees one PE's segments. Null where it does not map them.
using Bases = std::array<std::byte *, segment_count>;

class Segment {
public:
  void assign(MutableBytes range) {
    start_ = range.data();
    size_ = range.size();
  }
  MutableBytes range() const { return {start_, size_}; }

  std::size_t offset_of(const volatile void *address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start_);
  }

  [[gnu::always_inline]] bool holds(std::size_t offset, std::size_t bytes) const {
    // Relaxed: a thread that was handed a new block has synchronised with the one that got it.
    const std::size_t size = size_.load(std::memory_order_relaxed);
    return offset < size && bytes <= size - offset;
  }

  void grow_to(std::size_t size) { size_ = size; }

private:
  std::byte *start_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
};

// This PE's own segments. The heap's ends soon after the highest block that was ever allocated.
class Segments {
public:
  Segment &operator[](std::uint32_t segment) { return segments_[segment]; }
  const Segment &operator[](std::uint32_t segment) const { return segments_[segment]; }

  std::optional<Location> locate(const volatile void *address, std::size_t bytes) const {
#pragma GCC unroll 4
    for (std::uint32_t segment = 0; segment < segment_count; ++segment)
      if (const std::size_t offset = segments_[segment].offset_of(address);
          segments_[segment].holds(offset, bytes))
        return Location{segment, offset};
    return std::nullopt;
  }

  // The hot path, for the heap and the first range of globals. Calls one of the three: `mapped`
  // with an address, `unmapped` with a location, or `otherwise` for every other case.
  [[gnu::always_inline]] auto translate(const void *address, std::size_t bytes, const Bases &bases,
                                        auto mapped, auto unmapped, auto otherwise) const {
    std::uint32_t segment = heap_segment;
    std::size_t offset = segments_[heap_segment].offset_of(address);
    std::byte *const *entry = &bases[heap_segment];
    if (!segments_[heap_segment].holds(offset, bytes)) [[unlikely]] {
      segment = globals_segment;
      offset = segments_[globals_segment].offset_of(address);
      entry = &bases[globals_segment];
      if (!segments_[globals_segment].holds(offset, bytes)) [[unlikely]]
        return otherwise();
    }
    // Another thread may be filling the entry. Relaxed: the mapping is the kernel's to publish.
    std::byte *base = __atomic_load_n(entry, __ATOMIC_RELAXED);
    if (!base) [[unlikely]]
      return unmapped(Location{segment, offset});
    return mapped(base + offset);
  }

  // Null sends the caller to the slow path.
  [[gnu::always_inline]] std::byte *translate(const void *address, std::size_t bytes,
                                              const Bases &bases) const {
    const auto none = [](auto...) -> std::byte * { return nullptr; };
    const auto found = [](std::byte *mapped) {
      if (!mapped)
        __builtin_unreachable(); // Lets the caller's test for null merge with the others.
      return mapped;
    };
    return translate(address, bytes, bases, found, none, none);
  }

private:
  std::array<Segment, segment_count> segments_;
};

} // namespace weft::memory
