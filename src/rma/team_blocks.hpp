// Memory that is symmetric over one team. Each member has its block somewhere at the far end of its
// heap's range, so every path reaches it, but only through this table.
#pragma once

#include "base/types.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <unordered_map>

namespace weft::rma {

struct TeamBlock {
  std::size_t offset_of(const volatile void *address) const {
    return static_cast<const volatile std::byte *>(address) - bytes.data();
  }

  MutableBytes bytes;
  std::string team_name;
  WorldPe first_pe;
  std::unordered_map<WorldPe, std::size_t> starts = {}; // In each member's heap.
};

class TeamBlocks {
public:
  using Handle = std::shared_ptr<const TeamBlock>;

  // The block that holds an address, or null.
  Handle find(const volatile void *address) const {
    const std::shared_lock guard(lock_);
    const auto after = by_address_.upper_bound(address);
    if (after == by_address_.begin())
      return nullptr;
    const Handle &block = std::prev(after)->second;
    return block->offset_of(address) < block->bytes.size() ? block : nullptr;
  }

  // The inverse of a block's `starts`, or null.
  std::byte *own_address_of(WorldPe pe, std::size_t offset) const {
    const std::shared_lock guard(lock_);
    for (const auto &[address, block] : by_address_)
      if (const auto start = block->starts.find(pe);
          start != block->starts.end() && offset - start->second < block->bytes.size())
        return &block->bytes[offset - start->second];
    return nullptr;
  }

  void add(const Handle &block) {
    const std::lock_guard guard(lock_);
    by_address_[block->bytes.data()] = block;
  }
  void remove(const void *start) {
    const std::lock_guard guard(lock_);
    by_address_.erase(start);
  }

private:
  mutable std::shared_mutex lock_;
  std::map<const volatile void *, Handle> by_address_;
};

} // namespace weft::rma
