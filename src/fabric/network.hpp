// This PE's streams, over any transport. Any thread may call anything here.
#pragma once

#include "base/progress.hpp"
#include "fabric/hosts.hpp"
#include "fabric/stream.hpp"

#include <deque>

namespace weft::fabric {

// Whether a PE of another host is reached directly, or through its host's partner. A layer above
// decides, since that takes a message.
class Routes {
public:
  // A route moves only forwards through these, and the last two are final.
  enum class Route : std::uint8_t { unchosen, pending, direct, relayed };

  virtual Route route_to(WorldPe pe) const = 0;
  // Never gives `unchosen`, and never waits. It may send, so the caller must hold no lock.
  virtual Route choose_route_to(WorldPe pe) = 0;

protected:
  ~Routes() = default;
};

using Route = Routes::Route;

class Network final : Transport::Events {
public:
  // Runs on whichever thread is polling, perhaps on several at once for different senders. It may
  // send, but must not wait.
  using Handler = std::function<void(WorldPe from, Target addressee, Bytes message)>;

  Network(Transport &transport, int job_size, Targets &targets);

  // Call the first two before any poll, and the others before any put, get or atomic.
  void attach(Progress &engine) { engine_ = &engine; }
  void subscribe(Handler handler) { handler_ = std::move(handler); }
  void learn_hosts(Hosts hosts) { hosts_ = std::move(hosts); }
  void attach(Routes &routes) { routes_ = &routes; }

  // See Routes. With none attached, every route is direct.
  bool has_routes() const { return routes_; }
  Route route_to(WorldPe pe) const {
    const Routes *routes = routes_;
    return routes ? routes->route_to(pe) : Route::direct;
  }
  Route choose_route_to(WorldPe pe) {
    Routes *routes = routes_;
    return routes ? routes->choose_route_to(pe) : Route::direct;
  }

  // Messages on one stream arrive in order. The caller bounds how many it has on their way.
  void send(WorldPe to, Bytes head, Bytes body = {}) {
    stream_to(to).send(Target::receiver, head, body);
  }
  void send_through_partner(WorldPe to, Bytes head, Bytes body) {
    stream_to(hosts_.partner_for(to)).send(hosts_.seat_of(to).target, head, body);
  }
  std::size_t largest_message() const { return batches_.large_capacity - record_head_size; }
  Stream &stream_to(WorldPe pe) {
    Stream *known = by_pe_[number(pe)];
    return known ? *known : open_stream(pe);
  }
  bool has_stream_to(WorldPe pe) const { return by_pe_[number(pe)]; }
  // Returns when every message that has been sent has been handled.
  void flush_messages();

  // A further transport, for one thread's RMA. Null if there are no more.
  Transport *open_private();
  // The main transport comes first, and the private ones after it.
  std::size_t transport_count() const { return transport_count_; }
  Transport &transport(std::size_t index = 0) const { return *transports_[index]; }

  // The last is for the progress thread, and the others for the program's.
  bool poll(Transport &transport, Clock::time_point now = Clock::now());
  void catch_up();
  void note_attention(Transport &transport, Clock::time_point now);
  bool serve(Transport &transport, Program program, Clock::time_point now = Clock::now());
  // Whether nothing is left to do until something arrives, or a deadline comes.
  bool is_idle() const;

  DatagramPolicy datagram_policy;

  // For streams, and for those who fill their batches.
  Progress *engine() const { return engine_; }
  const Hosts &hosts() const { return hosts_; }
  Targets &targets() const { return targets_; }
  BatchPool &batches() { return batches_; }
  void hand_up(WorldPe from, Target addressee, Bytes message) const {
    handler_(from, addressee, message);
  }
  void note_owed_acknowledgement(Stream &stream);

private:
  void on_message(WorldPe from, Bytes message, Delivery delivery) override {
    stream_to(from).on_packet(message, delivery);
  }
  void on_start() override { engine_->note_work(); }

  Stream &open_stream(WorldPe pe);
  void send_owed_acknowledgements();
  bool take_in(Transport &polled, Clock::time_point now);

  Targets &targets_;
  Progress *engine_ = nullptr;
  Hosts hosts_;
  BatchPool batches_;
  Handler handler_;
  std::atomic<Routes *> routes_ = nullptr;

  std::mutex opening_;
  std::array<Transport *, 1 + Transport::most_private> transports_{};
  std::atomic<std::size_t> transport_count_ = 1;

  SpinLock lock_; // Guards the containers below. Nothing is called under it.
  std::vector<std::atomic<Stream *>> by_pe_;
  std::deque<Stream> streams_;
  std::deque<Stream *> owing_; // Those that owe an acknowledgement at the next poll.
  std::atomic<bool> owes_any_ = false;
};

} // namespace weft::fabric
