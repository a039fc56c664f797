// The choices that make a random program. Every PE rolls the same dice, so no roll may depend on
// which PE makes it.
#pragma once

#include "../support/memory.hpp"

#include <algorithm>
#include <iterator>
#include <random>

namespace job::model {

class Dice {
public:
  explicit Dice(uint64_t seed) : generator_(seed) {}

  uint64_t word() { return generator_(); }
  size_t below(size_t bound) { return generator_() % bound; }
  bool one_in(size_t count) { return below(count) == 0; }
  auto &pick(auto &items) { return *std::next(std::begin(items), below(std::size(items))); }

  // From 1 to `most`: tiny, or at a point where some path changes its protocol, or near enough to
  // one for a header to make the difference.
  size_t size(size_t most) {
    static constexpr size_t thresholds[] = {8,    16,   48,   64,    192,   256,   512,   2048,
                                            4001, 8192, 8928, 16384, 32768, 49152, 65536, 131072};
    const size_t threshold = pick(thresholds);
    const size_t reach = one_in(2) ? 1 : std::min<size_t>(threshold - 1, 64);
    const size_t size = one_in(3) ? 1 + below(16) : threshold - reach + below(2 * reach + 1);
    return size <= most ? size : 1 + below(most);
  }

  // Up to 2 MiB that never change.
  const std::byte *data() { return data_of(0) + below(2 * MiB); }

private:
  std::mt19937_64 generator_;
};

} // namespace job::model
