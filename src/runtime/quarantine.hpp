// Freed blocks whose addresses are not to be used again yet, so that a stale pointer shows.
#pragma once

#include "base/types.hpp"

#include <deque>

namespace weft::runtime {

class Quarantine {
public:
  void add(std::size_t offset, std::size_t size) {
    blocks_.push_back({offset, size});
    bytes_ += size;
  }

  // The newest block stays, however large.
  bool is_overfull() const {
    return blocks_.size() > most_blocks || (bytes_ > most_bytes && blocks_.size() > 1);
  }
  bool is_empty() const { return blocks_.empty(); }

  std::size_t take_oldest() {
    const auto [offset, size] = blocks_.front();
    blocks_.pop_front();
    bytes_ -= size;
    return offset;
  }

private:
  static constexpr std::size_t most_blocks = 1024;
  static constexpr std::size_t most_bytes = 64_MiB;

  struct Block {
    std::size_t offset;
    std::size_t size;
  };

  std::deque<Block> blocks_;
  std::size_t bytes_ = 0;
};

} // namespace weft::runtime
