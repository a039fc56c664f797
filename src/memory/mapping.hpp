#pragma once

#include "base/types.hpp"
#include "memory/system_sizes.hpp"

#include <sys/mman.h>

#include <utility>

namespace weft::memory {

// The whole pages that hold any of a range.
inline MutableBytes pages_around(Bytes range) {
  const auto start = reinterpret_cast<std::uintptr_t>(range.data());
  const std::uintptr_t first = round_down(start, page_size());
  return {const_cast<std::byte *>(range.data()) - (start - first),
          round_up(start + range.size(), page_size()) - first};
}

// Owns a range of address space.
class Mapping {
public:
  Mapping() = default;
  Mapping(Mapping &&other) noexcept : range_(std::exchange(other.range_, {})) {}
  Mapping &operator=(Mapping other) noexcept {
    std::swap(range_, other.range_);
    return *this;
  }
  ~Mapping() {
    if (!range_.empty())
      munmap(range_.data(), range_.size());
  }

  // Private memory that costs nothing until it is touched. Empty if there is no room.
  static Mapping anonymous(std::size_t size, int protection, void *hint = nullptr);

  // A whole shared file, placed so that its byte at `offset` has an aligned address.
  static Mapping of_file(int fd, std::size_t size, std::size_t offset, std::size_t alignment);

  // Moves these pages to where `target` is, replacing it, and gives them up.
  bool move_over(MutableBytes target);

  std::byte *data() const { return range_.data(); }
  std::size_t size() const { return range_.size(); }

private:
  explicit Mapping(MutableBytes range) : range_(range) {}

  static Mapping aligned(std::size_t size, std::size_t offset, std::size_t alignment);

  MutableBytes range_;
};

} // namespace weft::memory
