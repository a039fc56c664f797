// The active-message layer. It sends a message to any PE by whichever route leads there, keeps each
// peer's credit, and hands what arrives to its handler or to the matcher.
//
//   to this PE               delivered at once
//   to a neighbour           an express line, or its inbox, or a backlog while that is full
//   to another host          its stream; or its partner's stream, and from there its inbox
//
// Messages from one PE to another arrive in order. Whoever polls takes in all that has come, so no
// message is ever stuck behind another. Credit alone holds a sender back, and it runs from end to
// end, so a partner never waits for a neighbour. Nothing here waits unless it says so, and any
// thread may call anything.
#pragma once

#include "am/credit.hpp"
#include "am/neighbour.hpp"
#include "am/router.hpp"
#include "base/biased_lock.hpp"
#include "progress/engine.hpp"

#include <memory>

namespace weft::am {

// The messenger's lock guards all but the first two, which never change.
struct Peer {
  explicit Peer(WorldPe pe) : pe(pe) {}

  const WorldPe pe;
  std::unique_ptr<Neighbour> neighbour;
  std::array<Credit, credited_traffic_count> credits;
  std::array<bool, credited_traffic_count> is_listed_as_exhausted{};
};

// The layer that matches messages to receives, as the messenger sees it.
class Matching {
public:
  // It makes the peers, so that it can keep its queues beside each. One thread at a time calls it.
  virtual Peer &make_peer(WorldPe pe) = 0;
  // Called under the lock. Returns whether a receive was waiting. If not, the message is kept, and
  // holds its credit until Messenger::note_late_receipt().
  virtual bool deliver(Peer &from, const Message &message) = 0;

protected:
  ~Matching() = default;
};

class Messenger final : progress::Source {
public:
  // `network` is null if all PEs are neighbours.
  Messenger(Host host, fabric::Network *network, progress::Engine &engine);
  // Before anything else.
  void attach(Matching &matching) { matching_ = &matching; }

  progress::Engine &engine() const { return engine_; }
  WorldPe me() const { return host_.me; }
  int job_size() const { return host_.job_size; }
  bool has_neighbours() const { return host_.neighbours.size() > 1; }
  bool is_neighbour(WorldPe pe) { return peer(pe).neighbour || pe == me(); }
  // It may grow, once the route is known to be direct.
  std::size_t largest_body(WorldPe to);
  // For a neighbour that may be asleep, waiting for a store that has just been made.
  void wake(WorldPe neighbour) { peer(neighbour).neighbour->doorbell.ring(); }

  // See Router.
  void limit_connections(std::size_t budget) { router_->limit_connections(budget); }
  bool may_relay() const { return router_ && router_->may_relay(); }

  // Active messages. A handler must be added before any PE can send its kind.

  void add_handler(Kind kind, Handler handler) { handlers_.add(kind.tag, std::move(handler)); }
  void add_handler(UrgentKind kind, Handler handler) {
    handlers_.add(kind.tag, std::move(handler));
  }
  // From here on, the progress thread looks in the inbox whenever it wakes, with or without other
  // work. Otherwise a neighbour's message waits for the program to call the library.
  void serve_while_program_computes();
  void send(WorldPe to, Kind kind, Bytes body = {});
  void send(WorldPe to, UrgentKind kind, Bytes body) { router_->send(to, kind, body); }
  // For a caller that has the lock, as a handler has. The message leaves when that is released.
  void reply(WorldPe to, Kind kind, Bytes body) { due_.push_back({to, kind, packet_of({body})}); }
  // Gives `send` the messages that the first send() would send.
  void cut(WorldPe to, Kind kind, Bytes body, const std::function<void(const Message &)> &send) {
    handlers_.cut(kind, body, largest_body(to), send);
  }

  // Single messages.

  // A message to the PE itself may have any size, and unless it is a call needs no credit.
  // `will_be_polled` promises that a thread of the receiver's will poll for this sender.
  enum class Outcome { sent, backlogged, out_of_credit };
  Outcome send(WorldPe to, const Message &message, bool will_be_polled = false);
  // The hot path of that, for one word to a neighbour, and only for traffic that has credit. It may
  // fail for any reason, having sent nothing.
  [[gnu::always_inline]] bool try_express(WorldPe to, const Message &message, bool will_be_polled) {
    Peer *receiver = by_pe_[number(to)];
    Neighbour *neighbour = receiver ? receiver->neighbour.get() : nullptr;
    BiasedLock::Owner *owner = neighbour ? lock_.lock_if_owner() : nullptr;
    if (!owner)
      return false;
    Credit &credit = receiver->credits[index_of(message.traffic())];
    const bool is_sent = credit.may_spend() && neighbour->try_express(message, will_be_polled);
    if (is_sent) [[likely]] {
      credit.spend(message.cost());
      ++counts_.events;
    }
    owner->unlock();
    neighbour->doorbell.ring();
    return is_sent;
  }
  // Starts the cache miss of an express message, so that it overlaps what comes first.
  void prepare_express(WorldPe to) const {
    if (const Peer *receiver = by_pe_[number(to)];
        receiver && receiver->neighbour && receiver->neighbour->express)
      receiver->neighbour->express->claim();
  }
  // For a message that will ride in a context's batch instead.
  bool try_spend_credit(WorldPe to, const Message &message);

  // A backlog is for a neighbour whose inbox is full, and someone must poll until it is gone.
  bool has_backlog_for(WorldPe to);
  bool has_backlog() const { return backlogged_count_ > 0; }
  // Whether any message has reached neither an inbox nor a stream.
  bool holds_messages() const { return has_backlog() || (router_ && router_->is_asking()); }

  // Takes in the neighbours' messages, and pushes the backlogs. With `from`, it looks at that PE's
  // express line too, and stops as soon as `is_done`, so that the next message need not be copied.
  // Returns whether anything but inquiries has moved.
  bool poll(Peer *from = nullptr, const std::atomic<bool> *is_done = nullptr) {
    return has_work(from) && poll_slowly(from, is_done);
  }
  // Waits until it has taken in every message that a neighbour has begun to write by now.
  void empty_inbox();

  // For the search for a deadlock. None of them counts inquiries or urgent messages.
  struct Counts {
    std::uint64_t events = 0; // It grows with each message that is sent or delivered.
    // Of messages between hosts. Summed over the job, they are equal when none is on its way.
    std::uint64_t sent = 0;
    std::uint64_t arrived = 0;
  };
  Counts counts();

  // The rest is for the layer that matches, whose state has the same lock.

  using Guard = std::unique_lock<BiasedLock>;
  Guard lock() { return Guard(lock_); }
  Peer &peer(WorldPe pe) {
    Peer *known = by_pe_[number(pe)];
    return known ? *known : add_peer(pe);
  }
  bool has_exhausted_peers() const { return exhausted_count_ > 0; }

  // These need the lock. send_due() must follow all but the const ones, and may release it.

  void take_in(Peer *from, const std::atomic<bool> *is_done);

  // The quick way to receive from a neighbour, or from any: takes the next message if it is the one
  // awaited, and is whole and fits. No earlier message may be unexpected, and no receive posted.
  struct Look {
    enum Outcome : std::uint16_t { received, nothing_yet, must_post } outcome;
    std::uint16_t size = 0;
    WorldPe from{};
  };
  [[gnu::always_inline]] Look take_directly(Peer &from, Traffic traffic, std::uint64_t tag,
                                            MutableBytes into) {
    const auto take = [&](const Message &message, auto pop) __attribute__((always_inline)) {
      if (message.tag != tag || message.form() != Form::whole || message.body.size() > into.size())
        return Look{Look::must_post};
      node::copy(into.data(), message.body);
      ++counts_.events;
      if (is_credited(traffic)) {
        from.credits[index_of(traffic)].on_arrival(message.cost());
        note_receipt(from, traffic, message.cost());
      }
      pop();
      return Look{Look::received, static_cast<std::uint16_t>(message.body.size()), from.pe};
    };

    std::optional<node::Express> &express = from.neighbour->express;
    if (express && express->has_message()) [[likely]]
      return take(express->message(), [&] { express->pop(); });
    if (!inbox_.has_message())
      return {has_backlog() ? Look::must_post : Look::nothing_yet};
    // Once a message shows in the inbox, so does any express one that was sent before it.
    if (host_.neighbours[inbox_.sender()] != from.pe || has_express_message(&from))
      return {Look::must_post};
    const Message message = inbox_.message();
    return take(message, [&] { pop_inbox(from, message); });
  }
  // A neighbour from which a message has come, if there is one.
  Peer *next_sender() {
    Peer *watched = watched_with_message();
    return watched || !inbox_.has_message() ? watched : &inbox_sender();
  }

  [[gnu::always_inline]] void note_late_receipt(Peer &from, Traffic traffic, std::size_t cost) {
    if (!takes_credit(from, traffic))
      return;
    unexpected_cost_[index_of(traffic)] -= cost;
    note_receipt(from, traffic, cost);
  }
  std::size_t unexpected_cost(Traffic traffic) const { return unexpected_cost_[index_of(traffic)]; }

  // The peers that have run out of credit. The second extends it to those that `is_needed` picks,
  // and returns whether there were any.
  const std::vector<std::pair<Peer *, Traffic>> &exhausted() const { return exhausted_; }
  bool extend_credit(const std::function<bool(Peer &, Traffic)> &is_needed);

  void send_due(Guard &guard) {
    if (!due_.empty()) [[unlikely]]
      send_all_due(guard);
  }

private:
  struct Due {
    WorldPe to;
    Kind kind;
    Packet body;
  };

  static constexpr std::size_t index_of(Traffic traffic) {
    return static_cast<std::size_t>(traffic);
  }
  static bool has_express_message(const Peer *from) {
    return from && from->neighbour && from->neighbour->express &&
           from->neighbour->express->has_message();
  }
  Peer *watched_with_message() const {
    for (std::size_t index = 0; index < watched_count_; ++index)
      if (has_express_message(watched_[index]))
        return watched_[index];
    return nullptr;
  }
  bool has_work(const Peer *from) const {
    return has_express_message(from) || inbox_.has_message() || has_backlog() ||
           watched_with_message();
  }
  bool takes_credit(const Peer &other, Traffic traffic) const {
    return is_credited(traffic) && (other.pe != me() || traffic == Traffic::call);
  }

  bool serve(progress::Occasion) override { return poll(); }
  bool needs_serving() const override {
    return is_always_served_ ? has_work(nullptr) : has_backlog();
  }

  Peer &add_peer(WorldPe pe);
  bool poll_slowly(Peer *from, const std::atomic<bool> *is_done);
  void on_network_message(WorldPe from, fabric::Target addressee, Bytes bytes);

  // These need the lock. Those that are given the guard may release it.
  [[gnu::always_inline]] void note_receipt(Peer &from, Traffic traffic, std::size_t cost) {
    if (const auto granted = from.credits[index_of(traffic)].on_receipt(cost)) [[unlikely]]
      grant(from, traffic, *granted);
  }
  Peer &inbox_sender() { return peer(host_.neighbours[inbox_.sender()]); }

  bool spend_credit(Peer &to, const Message &message);
  void grant(Peer &to, Traffic traffic, std::uint64_t allowed);
  void on_grant(WorldPe from, Bytes body);
  Outcome send_to_neighbour(Peer &to, const Message &message, bool will_be_polled);
  void push_backlogs();
  void send_all_due(Guard &guard);
  void take_express(Peer &from, const std::atomic<bool> *is_done);
  void pop_inbox(Peer &sender, const Message &message);
  void forward(WorldPe origin, Peer &to, const Message &message);
  void deliver_relayed(const Message &relayed);
  void deliver_remote(Peer &from, const Message &message);
  void deliver(Peer &from, const Message &message);

  const Host host_;
  progress::Engine &engine_;
  Matching *matching_ = nullptr;

  // Peers are made on first use, so that memory grows with those in use.
  std::vector<std::atomic<Peer *>> by_pe_;
  std::mutex adding_;

  BiasedLock lock_;
  node::InboxReader inbox_;
  Counts counts_;
  std::array<std::size_t, credited_traffic_count> unexpected_cost_{};
  std::vector<Due> due_;
  std::vector<Peer *> backlogged_;
  std::vector<std::pair<Peer *, Traffic>> exhausted_;

  // The first few neighbours whose programs send small messages get their express lines watched.
  std::array<Peer *, 4> watched_{};
  std::atomic<std::size_t> watched_count_ = 0;
  std::atomic<std::size_t> backlogged_count_ = 0;
  std::atomic<std::size_t> exhausted_count_ = 0;
  std::atomic<bool> is_always_served_ = false;

  Handlers handlers_;
  std::optional<Router> router_;
};

} // namespace weft::am
