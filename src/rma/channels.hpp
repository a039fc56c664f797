// All of a PE's channels. They are reused and never destroyed, since a thread may still point at
// the last one that it used.
#pragma once

#include "rma/channel.hpp"

#include <deque>

namespace weft::rma {

enum class Ownership { shared, one_thread };

// Any thread may call anything here.
class Channels final : progress::Source {
public:
  Channels(progress::Engine &engine, fabric::Network &network, const Settings &settings);

  // One thread's channel has a transport of its own, while there are any.
  Channel &take(Ownership ownership);
  // Only after its quiet.
  void give_back(Channel &channel);
  // Whether every operation of every channel has taken effect.
  bool are_quiet();

private:
  void before_waiting() override { Outbox::hurry_latest(); }
  Channel *reuse(Ownership ownership);

  progress::Engine &engine_;
  fabric::Network &network_;
  const Settings &settings_;

  std::mutex lock_;
  std::deque<Channel> all_;
  std::array<std::vector<Channel *>, 2> unused_; // By Ownership.
};

} // namespace weft::rma
