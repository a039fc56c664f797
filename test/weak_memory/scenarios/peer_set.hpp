// Three threads each try to add one of three PEs to a set that has room for two.
#pragma once

#include "../product.hpp"

#include <set>

namespace weak_memory {

struct CrowdedPeerSet : Scenario {
  static constexpr std::size_t budget = 2;

  void run(int thread) override {
    const auto pe = static_cast<WorldPe>(random_below(3));
    attempts[thread] = {pe, set.contains(pe, budget) || set.try_add(pe, budget)};
  }

  void finish() override {
    std::set<WorldPe> asked;
    std::set<WorldPe> admitted;
    for (const auto &[pe, is_admitted] : attempts) {
      expect(is_admitted == set.contains(pe, budget), "all threads get one answer for a PE");
      asked.insert(pe);
      if (is_admitted)
        admitted.insert(pe);
    }
    expect(admitted.size() == std::min(asked.size(), budget), "each PE takes one entry");
  }

  PeerSet set{};
  std::array<std::pair<WorldPe, bool>, thread_count> attempts;
};

} // namespace weak_memory
