#include "rma/channels.hpp"

namespace weft::rma {

Channels::Channels(progress::Engine &engine, fabric::Network &network, const Settings &settings)
    : engine_(engine), network_(network), settings_(settings) {
  engine.add(*this);
}

Channel *Channels::reuse(Ownership ownership) {
  const std::lock_guard guard(lock_);
  std::vector<Channel *> &unused = unused_[static_cast<int>(ownership)];
  if (unused.empty())
    return nullptr;
  Channel *channel = unused.back();
  unused.pop_back();
  return channel;
}

Channel &Channels::take(Ownership ownership) {
  if (Channel *channel = reuse(ownership))
    return *channel;
  Transport *own = ownership == Ownership::one_thread ? network_.open_private() : nullptr;
  if (Channel *channel = own ? nullptr : reuse(Ownership::shared))
    return *channel;
  const std::lock_guard guard(lock_);
  return all_.emplace_back(engine_, network_, own ? *own : network_.transport(), settings_);
}

void Channels::give_back(Channel &channel) {
  channel.ask_for_batches(false);
  channel.outbox().clear();
  const bool is_shared = &channel.transport() == &network_.transport();
  const std::lock_guard guard(lock_);
  unused_[static_cast<int>(is_shared ? Ownership::shared : Ownership::one_thread)].push_back(
      &channel);
}

bool Channels::are_quiet() {
  const std::lock_guard guard(lock_);
  return std::ranges::all_of(all_, &Channel::is_quiet);
}

} // namespace weft::rma
