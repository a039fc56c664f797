// The channels and private lanes of this PE. They are reused and never destroyed, since other PEs
// keep count of each channel's batches, and answers find a channel by its number.
#pragma once

#include "fabric/channel.hpp"
#include "fabric/lane.hpp"
#include "fabric/raw_endpoint.hpp"

#include <deque>

namespace weft::fabric {

class ChannelPool {
public:
  explicit ChannelPool(Lane &main) : main_(main) {}

  Channel &take(Ownership ownership);
  void give_back(Channel &channel);

  // Null if there is none. A private channel is found without a lock.
  Channel *find(std::uint32_t number);

  bool all_quiet();

  // The main one first.
  std::size_t lane_count() const { return 1 + private_count_; }
  Lane &lane(std::size_t index) const { return index == 0 ? main_ : private_[index - 1]->lane; }

private:
  static constexpr std::uint32_t most_private_lanes = Domain::most_private_endpoints;

  struct Private {
    Private(Network &network, RawEndpoint raw, std::uint32_t number)
        : lane(network, std::move(raw)), channel(lane, number) {}

    Lane lane;
    Channel channel;
  };

  Channel *open_private();
  RawEndpoint open_endpoint(std::uint32_t number);

  Lane &main_;
  std::mutex opening_;
  std::optional<ScalableEndpoint> scalable_;
  std::array<std::unique_ptr<Private>, most_private_lanes> private_;
  std::atomic<std::uint32_t> private_count_ = 0;

  SpinLock lock_;
  std::deque<Channel> shared_; // Numbered from most_private_lanes on.
  std::vector<Channel *> unused_private_;
  std::vector<Channel *> unused_shared_;
};

} // namespace weft::fabric
