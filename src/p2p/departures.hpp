// Tells whether another PE has entered finalize, or has given up on a team, so that a collective
// need not wait for it for ever. A PE tells only those that have asked, so a job that ends in order
// sends nothing.
#pragma once

#include "am/messenger.hpp"

#include <set>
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
      for (const std::uint64_t tag : own_abandoned_)
        messenger_.reply(from, abandonment, bytes_of(tag));
    });
    messenger.add_handler(abandonment, [this](WorldPe from, Bytes body) {
      const std::lock_guard guard(lock_);
      abandoned_.emplace(from, take<std::uint64_t>(body).value_or(0));
    });
    messenger.add_handler(news, [this](WorldPe from, Bytes body) {
      const std::lock_guard guard(lock_);
      finalizes_[from] = std::max(finalizes_[from], take<std::uint32_t>(body).value_or(0));
    });
  }

  // Whether a PE has entered finalize more often than this one, or has abandoned the conversation
  // with this tag. By then all that it sent before has been delivered. It may take a few calls to
  // find out.
  bool has_left(WorldPe pe, std::uint64_t tag) {
    std::unique_lock guard(lock_);
    const auto [known, is_new] = finalizes_.try_emplace(pe);
    const bool is_gone = known->second > own_finalizes_ || abandoned_.contains({pe, tag});
    guard.unlock();
    if (is_new)
      messenger_.send(pe, question);
    return is_gone;
  }

  void announce_finalize() {
    std::unique_lock guard(lock_);
    const std::uint32_t count = ++own_finalizes_;
    const std::vector<WorldPe> askers = askers_;
    guard.unlock();
    for (const WorldPe pe : askers)
      messenger_.send(pe, news, bytes_of(count));
  }

  // This PE will send nothing more in a conversation, because another member has left it.
  void abandon(std::uint64_t tag) {
    std::unique_lock guard(lock_);
    own_abandoned_.push_back(tag);
    const std::vector<WorldPe> askers = askers_;
    guard.unlock();
    for (const WorldPe pe : askers)
      messenger_.send(pe, abandonment, bytes_of(tag));
  }

private:
  static constexpr am::Kind question{"tell me when you finalize"};
  static constexpr am::Kind news{"I have entered finalize"};
  static constexpr am::Kind abandonment{"I have abandoned a conversation"};

  am::Messenger &messenger_;
  SpinLock lock_;
  std::uint32_t own_finalizes_ = 0;
  std::unordered_map<WorldPe, std::uint32_t> finalizes_; // Of the PEs that have been asked.
  std::vector<WorldPe> askers_;
  std::vector<std::uint64_t> own_abandoned_;
  std::set<std::pair<WorldPe, std::uint64_t>> abandoned_;
};

} // namespace weft::p2p
