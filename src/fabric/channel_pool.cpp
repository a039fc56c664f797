#include "fabric/channel_pool.hpp"

#include "fabric/network.hpp"
#include "fabric/tuning.hpp"

namespace weft::fabric {

Channel &ChannelPool::take(Ownership ownership) {
  const auto reuse = [&](std::vector<Channel *> &unused) -> Channel * {
    const std::lock_guard guard(lock_);
    if (unused.empty())
      return nullptr;
    Channel *channel = unused.back();
    unused.pop_back();
    return channel;
  };
  Channel *channel = nullptr;
  if (ownership == Ownership::one_thread && !(channel = reuse(unused_private_)))
    channel = open_private();
  if (channel || (channel = reuse(unused_shared_)))
    return *channel;
  const std::lock_guard guard(lock_);
  return shared_.emplace_back(main_, most_private_lanes + shared_.size());
}

Channel *ChannelPool::open_private() try {
  const std::lock_guard guard(opening_);
  const std::uint32_t number = private_count_;
  if (number == most_private_lanes || !main_.network().domain.traits().adds_endpoints)
    return nullptr;
  const ProviderScope scope;
  private_[number] = std::make_unique<Private>(main_.network(), open_endpoint(number), number);
  ++private_count_;
  main_.network().progress.note_work();
  return &private_[number]->channel;
} catch (const Error &) { // The card has no more endpoints, or ulimit -l no room for one.
  return nullptr;
}

RawEndpoint ChannelPool::open_endpoint(std::uint32_t number) {
  const Domain &domain = main_.network().domain;
  if (number >= domain.scalable_contexts())
    return {domain, Role::private_context};
  if (!scalable_)
    scalable_.emplace(domain);
  return {domain, *scalable_, static_cast<int>(number)};
}

void ChannelPool::give_back(Channel &channel) {
  const std::lock_guard guard(lock_);
  (channel.number() < most_private_lanes ? unused_private_ : unused_shared_).push_back(&channel);
}

Channel *ChannelPool::find(std::uint32_t number) {
  if (number < most_private_lanes)
    return number < private_count_ ? &private_[number]->channel : nullptr;
  const std::lock_guard guard(lock_);
  number -= most_private_lanes;
  return number < shared_.size() ? &shared_[number] : nullptr;
}

bool ChannelPool::all_quiet() {
  for (std::uint32_t number = 0; number < private_count_; ++number)
    if (!private_[number]->channel.is_quiet())
      return false;
  const std::lock_guard guard(lock_);
  return std::ranges::all_of(shared_, &Channel::is_quiet);
}

} // namespace weft::fabric
