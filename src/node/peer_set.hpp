// The PEs of other hosts to which one PE may hold a connection. The set lies in that PE's memory,
// where its neighbours add to it too. Nothing ever leaves it, and all zero is an empty one.
#pragma once

#include "base/settings.hpp"
#include "base/types.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace weft::node {

// Relaxed throughout: an entry is written once, and announces no other data.
class PeerSet {
public:
  bool contains(WorldPe pe, std::size_t budget) const {
    return std::ranges::any_of(std::span(entries_).first(budget), [&](const auto &entry) {
      return entry.load(std::memory_order_relaxed) == entry_of(pe);
    });
  }

  // Returns whether the PE is now among the first `budget`. All callers try the entries in one
  // order, so no PE gets two.
  bool try_add(WorldPe pe, std::size_t budget) {
    for (std::atomic<int> &entry : std::span(entries_).first(budget))
      if (int found = 0;
          entry.compare_exchange_strong(found, entry_of(pe), std::memory_order_relaxed) ||
          found == entry_of(pe))
        return true;
    return false;
  }

private:
  static int entry_of(WorldPe pe) { return number(pe) + 1; }

  std::array<std::atomic<int>, Settings::most_direct_connections> entries_;
};

} // namespace weft::node
