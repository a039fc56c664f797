#include "comm/mailbox.hpp"

#include <shmemx.h>

namespace weft::comm {
namespace {

Awaited receiver_awaited(Routine routine, WorldPe pe) {
  return {routine, fmt::format("for PE {} to receive", number(pe))};
}

bool is_complete(const PostedReceive &receive) {
  return receive.form != Form::offer && receive.envelope.size <= receive.into.size();
}

} // namespace

void Mailbox::send_with_credit(Routine routine, WorldPe to, const Message &message) {
  engine_.wait([&] { return messenger_.send(to, message) != Messenger::Outcome::out_of_credit; },
               [&] { return receiver_awaited(routine, to); });
}

void Mailbox::send(Routine routine, WorldPe to, Bytes data) {
  if (to == messenger_.me() ||
      data.size() <= std::min<std::size_t>(SHMEMX_EAGER_SIZE, messenger_.largest_body(to)))
    return send_with_credit(routine, to, {Traffic::message, message_tag, data});
  const Offer offer = exchanger_.make_offer(to, data);
  send_with_credit(routine, to, {Traffic::message, message_tag, bytes_of(offer), Form::offer});
  exchanger_.serve_offer(routine, to, offer, data);
}

Envelope Mailbox::receive(Routine routine, std::optional<WorldPe> from, MutableBytes into) {
  if (const auto envelope =
          from ? engine_.receive_directly(*from, Traffic::message, message_tag, into)
               : engine_.receive_directly(Traffic::message, message_tag, into))
    return *envelope;
  PostedReceive receive(Traffic::message, message_tag, from, into);
  const auto explain = [&] {
    return Awaited{routine, from ? fmt::format("for a message from PE {}", number(*from))
                                 : "for a message from any PE"};
  };
  engine_.receive(receive, explain, [] {});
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

std::optional<Envelope> Mailbox::probe(std::optional<WorldPe> from) {
  messenger_.poll();
  return messenger_.probe(message_tag, from);
}

void Mailbox::start(StartedReceive &receive) {
  receive.posted.on_match = [this, &receive] {
    if (is_complete(receive.posted))
      receive.is_done = true;
    else
      engine_.fibers.start(reinterpret_cast<std::uintptr_t>(&receive), [this, &receive] {
        finish(receive.routine, receive.posted);
        receive.is_done = true;
      });
    engine_.note_unattended_receives(-1);
  };
  engine_.note_unattended_receives(1);
  messenger_.post(receive.posted);
}

bool Mailbox::cancel(StartedReceive &receive) {
  if (!messenger_.cancel(receive.posted))
    return false;
  engine_.note_unattended_receives(-1);
  return true;
}

void Mailbox::notify_slowly(Routine routine, WorldPe to, std::uint64_t id) {
  send_with_credit(routine, to, notice_message(id));
}

void Mailbox::await_credit_for_notice(Routine routine, WorldPe to) {
  engine_.wait([&] { return messenger_.try_spend_credit(to, notice_message(0)); },
               [&] { return receiver_awaited(routine, to); });
}

std::optional<Notice> Mailbox::take_notice() {
  std::uint64_t id = 0;
  PostedReceive receive(Traffic::notice, notice_tag, std::nullopt, mutable_bytes_of(id));
  if (messenger_.try_receive(receive) || (messenger_.poll() && messenger_.try_receive(receive)))
    return Notice{receive.envelope.from, id};
  return std::nullopt;
}

Notice Mailbox::await_notice(Routine routine) {
  std::uint64_t id = 0;
  if (const auto envelope =
          engine_.receive_directly(Traffic::notice, notice_tag, mutable_bytes_of(id)))
    return {envelope->from, id};
  PostedReceive receive(Traffic::notice, notice_tag, std::nullopt, mutable_bytes_of(id));
  engine_.receive(
      receive,
      [&] {
        return Awaited{routine, "for a notice"};
      },
      [] {});
  return {receive.envelope.from, id};
}

} // namespace weft::comm
