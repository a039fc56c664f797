// An endpoint as channels use it. The main lane carries the shared contexts, and all that other PEs
// start; a private context has a lane to itself.
#pragma once

#include "base/types.hpp"
#include "base/waiting.hpp"

#include <condition_variable>
#include <memory>

namespace weft::fabric {

class Endpoint;
class RawEndpoint;
struct Network;

class alignas(cache_line) Lane final : public Progress {
public:
  // The main lane, or one with an endpoint of its own.
  Lane(Network &network, Endpoint &endpoint);
  Lane(Network &network, RawEndpoint raw);
  ~Lane();

  Network &network() const { return network_; }
  Endpoint &endpoint() const { return endpoint_; }
  bool is_main() const { return !own_; }

  // For the program's threads.
  bool poll() override;
  void before_waiting() override;
  bool sleep(Clock::duration limit) override;
  void catch_up();

  // For the progress thread, which keeps away while the program's threads attend.
  bool serve();
  void rouse_sleepers() { traffic_.notify_all(); }

  // When a thread of the program last polled, or did something that soon will. Only a hint.
  void note_attention(Clock::time_point now = Clock::now()) {
    attended_.store(now, std::memory_order_relaxed);
  }
  Clock::time_point last_attended() const { return attended_.load(std::memory_order_relaxed); }

  // Whether nothing is left to do until something arrives.
  bool is_idle() const;

  std::size_t largest_records() const;
  void send_batch(WorldPe to, std::uint32_t channel, std::uint32_t number, Bytes records);

  // Tells a PE where to answer a channel, unless that is the main endpoint.
  void introduce(WorldPe to, std::uint32_t channel);

private:
  Network &network_;
  std::unique_ptr<Endpoint> own_;
  Endpoint &endpoint_;
  std::atomic<Clock::time_point> attended_{};
  std::mutex sleeping_;
  std::condition_variable traffic_;
  static constexpr unsigned sleeps_per_review = 256; // About a second.
  unsigned sleeps_ = 0;
  bool has_warned_ = false;
};

} // namespace weft::fabric
