// A simulated network, and a Transport for each of its PEs. Time is counted in ticks, and all
// chance comes from one seed, so a run can be repeated exactly.
#pragma once

#include "fabric/transport.hpp"

#include <deque>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <vector>

namespace weft::simulated {

struct Weather {
  unsigned seed = 1;
  unsigned least_latency = 1;
  unsigned most_latency = 20;  // Each packet draws its own, so packets overtake each other.
  std::size_t queue_depth = 8; // A PE's further packets to one peer wait for these to arrive.
  std::size_t largest_message = 1_KiB;
  bool is_like_tcp = true; // Everything that fits is batched.
  bool acknowledges_early = false;
  std::size_t largest_datagram = 0;
  unsigned datagrams_lost = 0; // These two are percentages.
  unsigned datagrams_repeated = 0;
  std::size_t best_piece = 0;
};

class Wire;

class Port final : public fabric::Transport {
public:
  Port(Wire &wire, WorldPe me);

  void send(WorldPe to, std::initializer_list<Bytes> parts, Bytes lent = {}) override;
  void send_datagram(WorldPe to, std::initializer_list<Bytes> parts) override;
  bool has_atomic(const Atomic &) const override { return true; }
  bool can_use_in_place(Bytes) const override { return true; }
  void resolve(fabric::Rma &rma, const fabric::Window &window, std::size_t offset) override;
  void start(const fabric::Rma &rma, Callback &callback) override;
  bool poll(Clock::time_point) override;
  bool is_idle() const override { return true; }
  Sleep prepare_to_sleep() override { return {Sleep::by_naps}; }
  Transport *open_private() override { return nullptr; }

  MutableBytes heap;
  bool is_stopped = false; // It handles nothing, as if a debugger had stopped its process.
  std::set<WorldPe> connections;
  bool blocks_datagrams = false; // Those that come to it.
  std::size_t messages_sent = 0;
  std::size_t datagrams_sent = 0;
  std::size_t most_rma_in_flight = 0;

private:
  friend Wire;
  struct Link {
    std::size_t in_flight = 0;
    std::deque<std::function<void()>> backlog;
    std::deque<std::function<void()>> early_puts; // Acknowledged, and not yet in memory.
  };

  // `arrive` will run in a poll of the receiver's.
  void transmit(WorldPe to, std::function<void()> arrive);
  std::uint64_t draw_arrival();
  void drain_backlog(WorldPe to);

  Wire &wire_;
  const WorldPe me_;
  std::map<WorldPe, Link> links_;
  std::multimap<std::uint64_t, std::function<void()>> arriving_; // By tick.
  std::size_t rma_in_flight_ = 0;
};

class Wire {
public:
  Wire(int size, Weather weather);

  Port &port(int pe) { return ports_[pe]; }
  void tick() { ++now_; }
  std::uint64_t now() const { return now_; }
  // The same for timers, at 50 us a tick. It is ahead of the real clock.
  Clock::time_point time() const { return start_ + now_ * std::chrono::microseconds(50); }
  // Whether anything is on its way to a PE that is running.
  bool is_busy() const;

  const Weather weather;

private:
  friend Port;

  std::mt19937 random_;
  const Clock::time_point start_ = Clock::now() + std::chrono::minutes(10);
  std::uint64_t now_ = 0;
  std::deque<Port> ports_;
};

} // namespace weft::simulated
