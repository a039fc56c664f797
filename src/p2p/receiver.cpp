#include "p2p/receiver.hpp"

namespace weft::p2p {
namespace {

constexpr am::Kind plea_for_credit("plea for credit");
constexpr am::Kind refusal_of_plea("refusal of plea");

} // namespace

Receiver::Receiver(am::Messenger &messenger, std::size_t unexpected_limit)
    : messenger_(messenger), unexpected_limit_(unexpected_limit) {
  messenger.attach(*this);
  messenger.engine().add(*this);
  messenger.add_handler(plea_for_credit,
                        [this](WorldPe from, Bytes) { peer(from).has_pleaded = true; });
  messenger.add_handler(refusal_of_plea, [this](WorldPe from, Bytes) {
    peer(from).has_refused = true;
    messenger_.engine().doorbell.ring();
  });
}

void Receiver::plead_with(WorldPe pe) { messenger_.send(pe, plea_for_credit); }

Receiver::Look Receiver::receive_directly(WorldPe from, Traffic traffic, std::uint64_t tag,
                                          MutableBytes into) {
  Peer &sender = peer(from);
  Guard guard = messenger_.lock();
  if (!sender.neighbour || matcher_.has_posted() || matcher_.has_unexpected(&sender))
    return {Look::must_post};
  const Look look = messenger_.take_directly(sender, traffic, tag, into);
  messenger_.send_due(guard);
  return look;
}

Receiver::Look Receiver::receive_directly(Traffic traffic, std::uint64_t tag, MutableBytes into) {
  Guard guard = messenger_.lock();
  if (!messenger_.has_neighbours() || matcher_.has_posted() || matcher_.has_unexpected(nullptr) ||
      messenger_.has_backlog())
    return {Look::must_post};
  am::Peer *sender = messenger_.next_sender();
  if (!sender)
    return {Look::nothing_yet};
  const Look look = messenger_.take_directly(*sender, traffic, tag, into);
  messenger_.send_due(guard);
  return look;
}

[[gnu::always_inline]] inline bool Receiver::take_unexpected(PostedReceive &receive, Peer *from) {
  const Traffic traffic = receive.traffic; // Once it is matched, the receive may be gone.
  const auto [source, cost] = matcher_.take(receive, from);
  if (source)
    messenger_.note_late_receipt(static_cast<Peer &>(*source), traffic, cost);
  return source;
}

void Receiver::post(PostedReceive &receive) {
  Peer *from = peer_of(receive.from);
  Guard guard = messenger_.lock();
  if (!take_unexpected(receive, from)) {
    matcher_.post(receive, from);
    messenger_.take_in(from, &receive.is_matched);
  }
  messenger_.send_due(guard);
}

void Receiver::await_on(Fiber &fiber, PostedReceive &receive) {
  receive.on_match = [&fiber] { fiber.wake(); };
  post(receive);
  while (!receive.is_matched)
    fiber.park();
}

void Receiver::note_unattended_receives(int change) {
  unattended_receives_ += change;
  if (change > 0)
    messenger_.engine().note_work();
}

bool Receiver::try_receive(PostedReceive &receive) {
  Peer *from = peer_of(receive.from);
  Guard guard = messenger_.lock();
  const bool has_found = take_unexpected(receive, from);
  messenger_.send_due(guard);
  return has_found;
}

bool Receiver::cancel(PostedReceive &receive) {
  Peer *from = peer_of(receive.from);
  const Guard guard = messenger_.lock();
  if (receive.is_matched)
    return false;
  matcher_.cancel(receive, from);
  return true;
}

std::optional<Envelope> Receiver::probe(std::uint64_t tag, std::optional<WorldPe> from) {
  Peer *sender = peer_of(from);
  const Guard guard = messenger_.lock();
  return matcher_.probe(tag, sender);
}

// The program's traffic and the collectives' each have the whole limit.
bool Receiver::is_full(Traffic traffic) const {
  const auto cost = [&](Traffic each) { return messenger_.unexpected_cost(each); };
  if (traffic == Traffic::collective)
    return cost(traffic) >= unexpected_limit_;
  return cost(Traffic::message) + cost(Traffic::notice) + cost(Traffic::call) >= unexpected_limit_;
}

bool Receiver::depends_on(Peer &from, Traffic traffic, Need need) {
  if (traffic == Traffic::call)
    return need.program_waits &&
           (std::exchange(from.has_pleaded, false) || threads_running_calls_ == 0);
  if (traffic != Traffic::collective)
    return need.program_waits;
  // Any more, and a broadcast's root could run ahead of its slowest receiver.
  return from.is_awaited_by_collective() ||
         (need.sending_tag && !matcher_.probe(*need.sending_tag, &from));
}

bool Receiver::extend_credit_slowly(Need need) {
  Guard guard = messenger_.lock();
  const bool has_extended = messenger_.extend_credit([&](am::Peer &sender, Traffic traffic) {
    Peer &from = static_cast<Peer &>(sender);
    if (!is_full(traffic))
      return depends_on(from, traffic, need);
    if (traffic == Traffic::call && need.program_waits && std::exchange(from.has_pleaded, false))
      messenger_.reply(sender.pe, refusal_of_plea, {});
    return false;
  });
  messenger_.send_due(guard);
  return has_extended;
}

std::size_t Receiver::unreceived(Traffic traffic) {
  const Guard guard = messenger_.lock();
  return messenger_.unexpected_cost(traffic);
}

bool Receiver::is_at_limit() {
  const Guard guard = messenger_.lock();
  return std::ranges::any_of(messenger_.exhausted(),
                             [&](const auto &entry) { return is_full(entry.second); });
}

Matcher::Census Receiver::count_unreceived(Traffic traffic) {
  messenger_.empty_inbox();
  const Guard guard = messenger_.lock();
  return matcher_.census(traffic);
}

// Credit is given back as for any receipt, but sent only when the next init has begun: the senders
// may be gone.
void Receiver::discard_unreceived() {
  messenger_.empty_inbox();
  const Guard guard = messenger_.lock();
  messenger_.take_in(nullptr, nullptr);
  for (const auto &[traffic, tag] : matcher_.unexpected_tags())
    for (bool has_found = true; has_found;) {
      PostedReceive nowhere(traffic, tag, std::nullopt, {});
      has_found = take_unexpected(nowhere, nullptr);
    }
}

} // namespace weft::p2p
