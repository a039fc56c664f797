// Chooses the route to each PE of another host, and sends messages by it.
//
// A PE always reaches its partners directly, and has a budget of further direct connections. All
// its other traffic is relayed by the target's partner. A connection counts against the budgets of
// both ends, so the first contact asks. The partner answers from the target's shared memory, which
// needs nothing of the target's program.
//
//   sender                          partner                           target's PeerSet
//     | takes room in its own set     |                                 |
//     | -- may I reach the target? -> | -- adds the sender, if it can -> |
//     | <------------------- answer - |
//
// A route is chosen once, and messages wait here until it has been. So they never pass each other.
#pragma once

#include "am/handlers.hpp"
#include "am/neighbour.hpp"
#include "base/settings.hpp"
#include "fabric/network.hpp"

#include <unordered_map>

namespace weft::am {

// Any thread may call anything here.
class Router final : fabric::Routes {
public:
  struct Request {
    static constexpr UrgentKind kind{"route request"};
    WorldPe target;
    std::uint32_t budget; // The partner may not have learnt it yet.
  };
  struct Answer {
    static constexpr UrgentKind kind{"route answer"};
    WorldPe target;
    std::uint32_t is_direct;
  };

  Router(const Host &host, fabric::Network &network, Handlers &handlers);

  // Every PE calls this with one budget, or none does, after the network has learnt the hosts.
  // Until then all routes are direct. It waits for the messages that have been sent.
  void limit_connections(std::size_t budget);
  bool may_relay() const { return network_.has_routes(); }

  // An inquiry may be relayed whatever its route, and so must be no longer than the first.
  static constexpr std::size_t largest_relayed = node::Inbox::largest_body - sizeof(RelayHeader);
  std::size_t largest_body(WorldPe to) const;
  void send(WorldPe to, const Message &message);
  void send(WorldPe to, UrgentKind kind, Bytes body);

  // Whether any route has yet to be chosen, so that messages may be waiting for it.
  bool is_asking() const { return pending_ > 0; }

private:
  Route route_to(WorldPe pe) const override { return routes_[number(pe)]; }
  Route choose_route_to(WorldPe pe) override;

  void on_request(WorldPe from, Bytes body);
  void on_answer(Bytes body);
  void settle(WorldPe pe, Route route);
  Route hold_while_pending(WorldPe to, const Message &message);
  void transmit(WorldPe to, Route route, const Message &message);

  const Host &host_;
  fabric::Network &network_;
  std::size_t budget_ = 0;
  std::vector<std::atomic<Route>> routes_; // By PE.
  std::atomic<int> pending_ = 0;

  SpinLock lock_; // Guards the next, and a route's change from pending.
  std::unordered_map<WorldPe, std::vector<KeptMessage>> held_;
};

} // namespace weft::am
