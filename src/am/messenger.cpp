#include "am/messenger.hpp"

#include "base/counters.hpp"
#include "base/error.hpp"

namespace weft::am {
namespace {

constexpr Kind credit_grant("credit grant");

struct Grant {
  std::uint64_t traffic;
  std::uint64_t allowed;
};

bool is_set(const std::atomic<bool> *flag) { return flag && *flag; }

} // namespace

Messenger::Messenger(Host host, fabric::Network *network, progress::Engine &engine)
    : host_(std::move(host)), engine_(engine), by_pe_(host_.job_size),
      inbox_(host_.inbox_of(host_.me)) {
  engine.add(*this);
  add_handler(credit_grant, [this](WorldPe from, Bytes body) { on_grant(from, body); });
  if (!network)
    return;
  router_.emplace(host_, *network, handlers_);
  network->subscribe([this](WorldPe from, fabric::Target addressee, Bytes bytes) {
    on_network_message(from, addressee, bytes);
  });
}

void Messenger::serve_while_program_computes() {
  is_always_served_ = true;
  engine_.note_work();
}

Peer &Messenger::add_peer(WorldPe pe) {
  const std::lock_guard guard(adding_);
  std::atomic<Peer *> &slot = by_pe_[number(pe)];
  if (slot)
    return *slot;
  Peer &added = matching_->make_peer(pe);
  if (pe != me() && host_.has(pe))
    added.neighbour = std::make_unique<Neighbour>(host_.inbox_of(me()), host_.index_of(me()),
                                                  host_.inbox_of(pe), host_.index_of(pe));
  return *(slot = &added);
}

std::size_t Messenger::largest_body(WorldPe to) {
  if (is_neighbour(to))
    return to == me() ? any_size : node::Inbox::largest_body;
  return router_->largest_body(to);
}

Messenger::Counts Messenger::counts() {
  const Guard guard(lock_);
  return counts_;
}

// Credit

[[gnu::always_inline]] inline bool Messenger::spend_credit(Peer &to, const Message &message) {
  if (takes_credit(to, message.traffic())) {
    Credit &credit = to.credits[index_of(message.traffic())];
    if (!credit.may_spend()) [[unlikely]] {
      if (credit.begin_stall())
        add_to(Counter::credit_stalls);
      return false;
    }
    credit.spend(message.cost());
  }
  counts_.events += !message.is_inquiry();
  return true;
}

bool Messenger::try_spend_credit(WorldPe to, const Message &message) {
  Peer &receiver = peer(to);
  const Guard guard(lock_);
  const bool has_credit = spend_credit(receiver, message);
  counts_.sent += has_credit;
  return has_credit;
}

void Messenger::grant(Peer &to, Traffic traffic, std::uint64_t allowed) {
  reply(to.pe, credit_grant, bytes_of(Grant{index_of(traffic), allowed}));
}

void Messenger::on_grant(WorldPe from, Bytes body) {
  if (const auto grant = take<Grant>(body); grant && grant->traffic < credited_traffic_count)
    peer(from).credits[grant->traffic].on_grant(grant->allowed);
}

bool Messenger::extend_credit(const std::function<bool(Peer &, Traffic)> &is_needed) {
  bool has_extended = false;
  std::erase_if(exhausted_, [&](std::pair<Peer *, Traffic> entry) {
    const auto [from, traffic] = entry;
    Credit &credit = from->credits[index_of(traffic)];
    if (credit.is_exhausted() && is_needed(*from, traffic)) {
      grant(*from, traffic, credit.extend());
      has_extended = true;
    }
    return !(from->is_listed_as_exhausted[index_of(traffic)] = credit.is_exhausted());
  });
  exhausted_count_ = exhausted_.size();
  return has_extended;
}

// Sending

[[gnu::always_inline]] inline Messenger::Outcome
Messenger::send_to_neighbour(Peer &to, const Message &message, bool will_be_polled) {
  if (to.neighbour->try_send(message, will_be_polled)) [[likely]] {
    if (!message.is_inquiry()) // Sleepers would keep each other awake with those.
      to.neighbour->doorbell.ring();
    return Outcome::sent;
  }
  if (!to.neighbour->has_backlog())
    backlogged_.push_back(&to);
  to.neighbour->add_to_backlog(message);
  push_backlogs();
  engine_.note_work();
  return Outcome::backlogged;
}

Messenger::Outcome Messenger::send(WorldPe to, const Message &message, bool will_be_polled) {
  Peer &receiver = peer(to);
  Guard guard(lock_);
  if (!spend_credit(receiver, message)) [[unlikely]]
    return Outcome::out_of_credit;
  if (receiver.neighbour)
    return send_to_neighbour(receiver, message, will_be_polled);
  if (to == me()) {
    deliver(receiver, message);
    engine_.doorbell.ring();
    send_due(guard);
  } else {
    counts_.sent += !message.is_inquiry();
    guard.unlock();
    router_->send(to, message);
  }
  return Outcome::sent;
}

void Messenger::send(WorldPe to, Kind kind, Bytes body) {
  cut(to, kind, body, [&](const Message &message) { send(to, message); });
}

void Messenger::send_all_due(Guard &guard) {
  const std::vector<Due> all = std::exchange(due_, {});
  guard.unlock();
  for (const auto &[to, kind, body] : all)
    send(to, kind, body);
}

bool Messenger::has_backlog_for(WorldPe to) {
  const Peer &receiver = peer(to);
  const Guard guard(lock_);
  return receiver.neighbour && receiver.neighbour->has_backlog();
}

void Messenger::push_backlogs() {
  std::erase_if(backlogged_, [&](Peer *to) {
    if (const std::size_t pushed = to->neighbour->push_backlog()) {
      counts_.events += pushed;
      to->neighbour->doorbell.ring();
    }
    return !to->neighbour->has_backlog();
  });
  backlogged_count_ = backlogged_.size();
}

// Delivery

void Messenger::deliver(Peer &from, const Message &message) {
  const Traffic traffic = message.traffic();
  counts_.events += !message.is_inquiry();
  if (!takes_credit(from, traffic)) [[unlikely]] {
    if (traffic == Traffic::active)
      handlers_.deliver(from.pe, message);
    else
      matching_->deliver(from, message);
    return;
  }

  Credit &credit = from.credits[index_of(traffic)];
  credit.on_arrival(message.cost());
  if (matching_->deliver(from, message))
    note_receipt(from, traffic, message.cost());
  else
    unexpected_cost_[index_of(traffic)] += message.cost();
  if (credit.is_exhausted() && !std::exchange(from.is_listed_as_exhausted[index_of(traffic)], true))
      [[unlikely]] {
    exhausted_.emplace_back(&from, traffic);
    exhausted_count_ = exhausted_.size();
  }
}

void Messenger::deliver_remote(Peer &from, const Message &message) {
  counts_.arrived += !message.is_inquiry();
  deliver(from, message);
}

void Messenger::on_network_message(WorldPe from, fabric::Target addressee, Bytes bytes) {
  const auto header = take<WireHeader>(bytes);
  const std::optional<std::size_t> index = fabric::index_on_host(addressee);
  if (!header || (index && *index >= host_.neighbours.size()))
    return;
  const Message message(node::Message{header->tag, header->kind, bytes});
  if (message.form() == Form::urgent)
    return handlers_.run(message.tag, from, message.body);

  const WorldPe to = index ? host_.neighbours[*index] : me();
  Peer &other = peer(to == me() ? from : to);
  Guard guard(lock_);
  if (to == me()) [[likely]]
    deliver_remote(other, message);
  else
    forward(from, other, message);
  send_due(guard);
}

void Messenger::forward(WorldPe origin, Peer &to, const Message &message) {
  if (message.body.size() > Router::largest_relayed) // No PE of this job has sent it.
    return;
  const Packet body = packet_of({bytes_of(RelayHeader{origin, message.kind}), message.body});
  add_to(Counter::forwarded_messages);
  send_to_neighbour(to, {message.traffic(), message.tag, body, Form::relayed}, false);
}

void Messenger::deliver_relayed(const Message &relayed) {
  Bytes body = relayed.body;
  const RelayHeader header = take<RelayHeader>(body).value();
  deliver_remote(peer(header.origin),
                 node::Message{relayed.tag, static_cast<std::uint8_t>(header.kind), body});
}

// Polling

[[gnu::always_inline]] inline void Messenger::take_express(Peer &from,
                                                           const std::atomic<bool> *is_done) {
  for (; !is_set(is_done) && has_express_message(&from); from.neighbour->express->pop())
    deliver(from, from.neighbour->express->message());
}

void Messenger::pop_inbox(Peer &sender, const Message &message) {
  inbox_.pop();
  std::optional<node::Express> &express = sender.neighbour->express;
  if (!express)
    return;
  express->note_taken_by_inbox(message);
  const bool is_programs =
      message.traffic() == Traffic::message || message.traffic() == Traffic::notice;
  if (is_programs && message.body.size() <= node::ExpressLine::largest_body &&
      watched_count_ < watched_.size() && std::ranges::count(watched_, &sender) == 0) {
    watched_[watched_count_] = &sender;
    ++watched_count_;
    express->promise_to_watch();
  }
}

void Messenger::take_in(Peer *from, const std::atomic<bool> *is_done) {
  if (from)
    take_express(*from, is_done);

  // A turn takes no more than the inbox can hold. Otherwise a steady sender could keep the lock for
  // ever, or make all its fragments unexpected before a fiber could post the next receive.
  for (node::Inbox::Position turn{}; !is_set(is_done) && turn.slots < node::Inbox::slot_count &&
                                     turn.bytes <= node::Inbox::ring_size &&
                                     inbox_.has_message();) {
    Peer &sender = inbox_sender();
    const Message message = inbox_.message();
    turn = turn.after(message.body.size());
    // Once a message shows in the inbox, so does any express one that was sent before it.
    take_express(sender, nullptr);
    if (message.form() == Form::relayed) [[unlikely]]
      deliver_relayed(message);
    else
      deliver(sender, message);
    pop_inbox(sender, message);
  }

  for (std::size_t index = 0; !is_set(is_done) && index < watched_count_; ++index)
    take_express(*watched_[index], is_done);
}

bool Messenger::poll_slowly(Peer *from, const std::atomic<bool> *is_done) {
  Guard guard(lock_);
  const std::uint64_t events_before = counts_.events;
  take_in(from, is_done);
  if (!backlogged_.empty()) [[unlikely]]
    push_backlogs();
  const bool has_moved = counts_.events != events_before;
  send_due(guard);
  return has_moved;
}

void Messenger::empty_inbox() {
  wait_until([&, begun = inbox_.count_begun()] { return poll(), inbox_.has_taken(begun); });
}

} // namespace weft::am
