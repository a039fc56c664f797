// Tells whether another PE has entered finalize, so that a collective need not wait for it for
// ever. A PE tells only those that have asked, so a job that ends in order sends nothing.
#pragma once

#include "am/messenger.hpp"

#include <unordered_map>

namespace weft::p2p {

// Any thread may call anything here.
class Departures {
public:
  explicit Departures(am::Messenger &messenger) : messenger_(messenger) {
    messenger.add_handler(question, [this](WorldPe from, Bytes) {
      const std::lock_guard guard(lock_);
      askers_.push_back(from);
      if (own_finalizes_ > 0)
        messenger_.reply(from, news, bytes_of(own_finalizes_));
    });
    messenger.add_handler(news, [this](WorldPe from, Bytes body) {
      const std::lock_guard guard(lock_);
      finalizes_[from] = std::max(finalizes_[from], take<std::uint32_t>(body).value_or(0));
    });
  }

  // Whether a PE has entered finalize more often than this one. By then all that it sent before has
  // been delivered. It may take a few calls to find out.
  bool has_left(WorldPe pe) {
    std::unique_lock guard(lock_);
    const auto [known, is_new] = finalizes_.try_emplace(pe);
    const bool is_ahead = known->second > own_finalizes_;
    guard.unlock();
    if (is_new)
      messenger_.send(pe, question);
    return is_ahead;
  }

  void announce_finalize() {
    std::unique_lock guard(lock_);
    const std::uint32_t count = ++own_finalizes_;
    const std::vector<WorldPe> askers = askers_;
    guard.unlock();
    for (const WorldPe pe : askers)
      messenger_.send(pe, news, bytes_of(count));
  }

private:
  static constexpr am::Kind question{"tell me when you finalize"};
  static constexpr am::Kind news{"I have entered finalize"};

  am::Messenger &messenger_;
  SpinLock lock_;
  std::uint32_t own_finalizes_ = 0;
  std::unordered_map<WorldPe, std::uint32_t> finalizes_; // Of the PEs that have been asked.
  std::vector<WorldPe> askers_;
};

} // namespace weft::p2p
