#include "p2p/mailbox.hpp"

#include <shmemx.h>

namespace weft::p2p {
namespace {

Awaited receiver_awaited(Routine routine, WorldPe pe) {
  return {routine, fmt::format("for PE {} to receive", number(pe))};
}

bool is_complete(const PostedReceive &receive) {
  return receive.form != Form::offer && receive.envelope.size <= receive.into.size();
}

// Requests share a few fibers for each peer, however many of them there are.
enum class Task { sending, fragments, receiving };
std::uint64_t queue_for(Task task, WorldPe peer, std::uint64_t lane = 0) {
  return derive_tag(
      derive_tag(derive_tag(TagRoot::task_queues, static_cast<int>(task)), number(peer)), lane);
}
constexpr std::uint64_t receives_at_once = 4;

Message offer_message(Address address, const Offer &offer) {
  return {address.traffic, address.tag, bytes_of(offer), Form::offer};
}

} // namespace

void Mailbox::send_with_credit(Routine routine, WorldPe to, const Message &message) {
  engine_.wait(
      [&] { return messenger_.send(to, message) != am::Messenger::Outcome::out_of_credit; },
      [&] { return receiver_awaited(routine, to); });
}

bool Mailbox::is_eager(WorldPe to, Bytes data) {
  return to == messenger_.me() ||
         data.size() <= std::min<std::size_t>(SHMEMX_EAGER_SIZE, messenger_.largest_body(to));
}

bool Mailbox::has_queued_sends(WorldPe to) {
  if (!has_any_queued_) [[likely]]
    return false;
  const std::lock_guard guard(lock_);
  return queued_sends_.contains(to);
}

void Mailbox::count_queued_send(WorldPe to, int change) {
  const std::lock_guard guard(lock_);
  if ((queued_sends_[to] += change) == 0)
    queued_sends_.erase(to);
  has_any_queued_ = !queued_sends_.empty();
}

void Mailbox::send(Routine routine, WorldPe to, Bytes data, Address address) {
  const auto explain = [&] { return receiver_awaited(routine, to); };
  if (address.traffic == Traffic::message)
    engine_.wait([&] { return !has_queued_sends(to); }, explain);
  if (is_eager(to, data))
    return send_with_credit(routine, to, {address.traffic, address.tag, data});

  const Offer offer = exchanger_.make_offer(to, data);
  send_with_credit(routine, to, offer_message(address, offer));
  Reply reply{};
  PostedReceive receive(Traffic::control, offer.reply_tag, to, mutable_bytes_of(reply));
  receiver_.await(receive, explain, [] {});
  if (reply == Reply::wants_fragments)
    exchanger_.send_fragments(routine, to, offer, data);
}

void Mailbox::start(const std::shared_ptr<StartedSend> &send) {
  const WorldPe to = send->to;
  const bool is_whole = is_eager(to, send->data);
  if (!is_whole) {
    send->offer = exchanger_.make_offer(to, send->data);
    send->posted.emplace(Traffic::control, send->offer.reply_tag, to,
                         mutable_bytes_of(send->reply));
    post_unattended(*send->posted, [this, send] {
      if (send->reply == Reply::has_read)
        send->is_done = true;
      else
        engine_.fibers.start(queue_for(Task::fragments, send->to), [this, send] {
          exchanger_.send_fragments(send->routine, send->to, send->offer, send->data);
          send->is_done = true;
        });
    });
  }

  const Message message = is_whole ? Message(send->address.traffic, send->address.tag, send->data)
                                   : offer_message(send->address, send->offer);
  const auto note_sent = [=] {
    if (is_whole)
      send->is_done = true;
  };
  if (!has_queued_sends(to) &&
      messenger_.send(to, message) != am::Messenger::Outcome::out_of_credit)
    return note_sent();
  count_queued_send(to, 1);
  engine_.start_task(queue_for(Task::sending, to), [=, this] {
    send_with_credit(send->routine, to, message);
    count_queued_send(to, -1);
    note_sent();
  });
}

Envelope Mailbox::receive(Routine routine, std::optional<WorldPe> from, MutableBytes into,
                          Address address) {
  const auto [traffic, tag] = address;
  if (const auto envelope = from ? receiver_.await_directly(*from, traffic, tag, into)
                                 : receiver_.await_directly(traffic, tag, into))
    return *envelope;
  PostedReceive receive(traffic, tag, from, into);
  const auto explain = [&] {
    return Awaited{routine, from ? fmt::format("for a message from PE {}", number(*from))
                                 : "for a message from any PE"};
  };
  receiver_.await(receive, explain, [] {});
  if (!is_complete(receive))
    finish(routine, receive);
  return receive.envelope;
}

void Mailbox::finish(Routine routine, const PostedReceive &receive) {
  if (receive.envelope.size > receive.into.size())
    fail(routine,
         "the message from PE {} has {} bytes, but dest has room for only {}; "
         "shmemx_probe tells a message's size",
         number(receive.envelope.from), receive.envelope.size, receive.into.size());
  exchanger_.accept_offer(routine, receive);
}

std::optional<Envelope> Mailbox::probe(std::optional<WorldPe> from, Address address) {
  messenger_.poll();
  return receiver_.probe(address.tag, from);
}

void Mailbox::start(StartedReceive &receive) {
  post_unattended(receive.posted, [this, &receive] {
    const PostedReceive &posted = receive.posted;
    if (is_complete(posted))
      receive.is_done = true;
    else
      engine_.fibers.start(queue_for(Task::receiving, posted.envelope.from,
                                     posted.offer.reply_tag / 2 % receives_at_once),
                           [this, &receive] {
                             finish(receive.routine, receive.posted);
                             receive.is_done = true;
                           });
  });
}

void Mailbox::post_unattended(PostedReceive &receive, std::function<void()> on_match) {
  receive.on_match = [this, on_match = std::move(on_match)] {
    on_match();
    receiver_.note_unattended_receives(-1);
  };
  receiver_.note_unattended_receives(1);
  receiver_.post(receive);
}

bool Mailbox::cancel(PostedReceive &receive) {
  if (!receiver_.cancel(receive))
    return false;
  receive.on_match = nullptr;
  receiver_.note_unattended_receives(-1);
  return true;
}

void Mailbox::notify_slowly(Routine routine, WorldPe to, std::uint64_t id) {
  send_with_credit(routine, to, am::notice_message(id));
}

void Mailbox::await_credit_for_notice(Routine routine, WorldPe to) {
  engine_.wait([&] { return messenger_.try_spend_credit(to, am::notice_message(0)); },
               [&] { return receiver_awaited(routine, to); });
}

std::optional<Notice> Mailbox::take_notice() {
  std::uint64_t id = 0;
  PostedReceive receive(Traffic::notice, am::notice_tag, std::nullopt, mutable_bytes_of(id));
  if (receiver_.try_receive(receive) || (messenger_.poll() && receiver_.try_receive(receive)))
    return Notice{receive.envelope.from, id};
  return std::nullopt;
}

Notice Mailbox::await_notice(Routine routine) {
  std::uint64_t id = 0;
  if (const auto envelope =
          receiver_.await_directly(Traffic::notice, am::notice_tag, mutable_bytes_of(id)))
    return {envelope->from, id};
  PostedReceive receive(Traffic::notice, am::notice_tag, std::nullopt, mutable_bytes_of(id));
  receiver_.await(
      receive,
      [&] {
        return Awaited{routine, "for a notice"};
      },
      [] {});
  return {receive.envelope.from, id};
}

} // namespace weft::p2p
