// Places blocks in a range of addresses, with a private jemalloc that never touches the range.
#pragma once

#include "base/types.hpp"

#include <memory>
#include <optional>

namespace weft::memory {

class Arena {
public:
  // Throws if jemalloc cannot take the range.
  explicit Arena(MutableBytes range);
  ~Arena();

  // Offsets are from the start of the range, which must be as aligned as any block.
  std::optional<std::size_t> allocate(std::size_t size, std::size_t alignment);
  bool resize_in_place(std::size_t offset, std::size_t size);
  void free(std::size_t offset);

private:
  struct Source;

  std::unique_ptr<Source> source_;
  unsigned index_ = 0;
  unsigned cache_ = 0;
  int flags_ = 0;
};

} // namespace weft::memory
