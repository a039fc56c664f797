// A job with no launcher: the real streams, channels, matcher and exchanger of each PE, joined by a
// simulated network and by inboxes in ordinary memory. Each PE's program runs on a fiber, and all
// take turns on the calling thread.
#pragma once

#include "calls/sender.hpp"
#include "collectives/group.hpp"
#include "p2p/mailbox.hpp"
#include "wire.hpp"

namespace weft::simulated {

struct Layout {
  int hosts = 2;
  int pes_per_host = 1;
  Weather weather = {};
  Aggregation aggregation = Aggregation::automatic;
  bool aggregates_by_host = true;
  std::size_t unexpected_limit = 128_MiB;
  std::size_t heap_size = 64_KiB;
  std::optional<std::size_t> direct_connections = {}; // With none, every route is direct.

  int size() const { return hosts * pes_per_host; }
};

class Cluster;

// One PE's parts. As a Group it is a member of the team of all.
class Pe final : public collectives::Group {
public:
  Pe(Cluster &cluster, int me, const collectives::Shape &shape);

  std::uint64_t &word(std::size_t index) const {
    return reinterpret_cast<std::uint64_t *>(heap.data())[index];
  }
  static fabric::Place place(int pe, std::size_t word) {
    return {WorldPe(pe), {memory::heap_segment, 8 * word}};
  }
  // These two return at once.
  void put(int pe, std::size_t word, std::uint64_t value) const {
    channel.put(place(pe, word), bytes_of(value), rma::Completion::blocking);
  }
  void add(int pe, std::size_t word, std::uint64_t value = 1) const {
    channel.atomic(place(pe, word), {AtomicOp::add, 8, value}, nullptr, rma::Completion::deferred);
  }
  void wait_until(const std::function<bool()> &condition);

  void exchange(const p2p::Send &send, const p2p::Receive &receive) override;
  void exchange_several(std::span<const p2p::Step> steps) override;
  void exchange_all(const p2p::SendToAll &blocks, std::span<const int> ranks) override;
  [[noreturn]] void fail_mismatch(int) override { std::abort(); }
  collectives::BufferName name_of(Bytes) override { return collectives::BufferName::unshared; }
  std::byte *view(int, collectives::BufferName) override { return nullptr; }

  bool is_computing = false; // Only what the progress thread would do is done for it.
  std::uint64_t tag = derive_tag(TagRoot::world_team, 0);

  Port &port;
  const MutableBytes heap;
  std::vector<WorldPe> neighbours;
  memory::Segments segments;
  fabric::Targets targets;
  Settings settings;
  fabric::Network network;
  progress::Engine engine;
  rma::Channels channels{engine, network, settings};
  am::Messenger messenger;
  p2p::Receiver receiver;
  calls::Sender calls{receiver};
  p2p::Exchanger exchanger;
  p2p::Mailbox mailbox{receiver, exchanger};
  rma::Channel &channel;

private:
  p2p::Conversation conversation() const;

  const rma::Members members_;
  const std::string name_ = "the simulated team";
};

class Cluster {
public:
  explicit Cluster(const Layout &layout);

  Pe &operator[](int pe) { return pes_[pe]; }

  // Starts a program on every PE, and goes on as run() does.
  bool run(const std::function<void(Pe &)> &program);
  // Until nothing more can happen. Returns whether every program has finished.
  bool run();

  const Layout layout;
  Wire wire;
  const std::unique_ptr<node::Inbox[]> inboxes;

private:
  friend Pe;

  std::vector<std::vector<std::byte>> heaps_;
  std::deque<collectives::Shape> shapes_;
  std::deque<Pe> pes_;
  std::function<void(Pe &)> program_;
};

} // namespace weft::simulated
