// An endpoint as channels use it. The main lane carries the shared contexts, and all that other PEs
// start; a private context has a lane to itself.
#pragma once

#include "base/types.hpp"
#include "base/waiting.hpp"

#include <memory>

namespace weft::fabric {

class Endpoint;
struct Network;

class alignas(cache_line) Lane final : public Progress {
public:
  // The main lane, or one with a new endpoint. The second throws if the provider has none to give.
  Lane(Network &network, Endpoint &endpoint);
  explicit Lane(Network &network);
  ~Lane();

  Network &network() const { return network_; }
  Endpoint &endpoint() const { return endpoint_; }

  // For the program's threads: serve() is for the progress thread, which these keep away.
  bool poll() override;
  void before_waiting() override;
  void catch_up();
  bool serve();

  // The count need not be exact, so racing threads are fine.
  void note_attention() { attention_.store(attention() + 1, std::memory_order_relaxed); }
  unsigned attention() const { return attention_.load(std::memory_order_relaxed); }

  // Whether nothing is left to do until something arrives.
  bool is_idle() const;

  std::size_t largest_records() const;
  void send_batch(WorldPe to, std::uint32_t channel, std::uint32_t number, Bytes records);

  // Tells a PE where to answer a channel, unless that is the main endpoint.
  void introduce(WorldPe to, std::uint32_t channel);

private:
  bool is_main() const { return !own_; }

  Network &network_;
  std::unique_ptr<Endpoint> own_;
  Endpoint &endpoint_;
  std::atomic<unsigned> attention_ = 0;
};

} // namespace weft::fabric
