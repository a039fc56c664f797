#include "diagnose/side_channel.hpp"

namespace weft::diagnose {
namespace {

constexpr am::Kind reply_to_question("reply to a question");

// A task may wait for an answerer of its own kind, so the two have different queues of fibers.
enum class Role { asker, answerer };
std::uint64_t queue_of(am::Kind kind, Role role) {
  return derive_tag(kind.tag, static_cast<std::uint64_t>(role));
}

} // namespace

SideChannel::SideChannel(p2p::Receiver &receiver)
    : receiver_(receiver), messenger_(receiver.messenger()), engine_(messenger_.engine()) {
  listen(reply_to_question, [this](Bytes body) { on_reply(body); });
  messenger_.serve_while_program_computes();
}

void SideChannel::listen(am::Kind kind, std::function<void(Bytes)> listener) {
  messenger_.add_handler(kind,
                         [listener = std::move(listener)](WorldPe, Bytes body) { listener(body); });
}

void SideChannel::answer(am::Kind kind, std::function<Packet(Bytes)> answerer) {
  const auto reply = [this, answerer = std::move(answerer)](WorldPe to, Bytes question) {
    const std::uint64_t number = take<std::uint64_t>(question).value_or(0);
    send(to, reply_to_question, packet_of({bytes_of(number), answerer(question)}));
  };
  messenger_.add_handler(kind, [this, kind, reply](WorldPe from, Bytes body) {
    engine_.fibers.start(queue_of(kind, Role::answerer),
                         [reply, from, question = packet_of({body})] { reply(from, question); });
  });
}

void SideChannel::serve() {
  if (!Fiber::current())
    engine_.serve_other_pes();
}

void SideChannel::start_task(am::Kind kind, std::function<void()> task) {
  engine_.fibers.start(queue_of(kind, Role::asker), std::move(task));
}

auto SideChannel::start_asking(WorldPe to, am::Kind kind, Bytes question)
    -> std::shared_ptr<const Reply> {
  const std::uint64_t number = ++numbered_;
  const auto reply = std::make_shared<Reply>();
  {
    const std::lock_guard guard(lock_);
    awaited_[number] = reply;
  }
  send(to, kind, packet_of({bytes_of(number), question}));
  return reply;
}

Packet SideChannel::ask(WorldPe to, am::Kind kind, Bytes question) {
  const auto reply = start_asking(to, kind, question);
  wait([&] { return reply->has_come.load(); });
  return reply->body;
}

void SideChannel::on_reply(Bytes body) {
  const std::uint64_t number = take<std::uint64_t>(body).value_or(0);
  const std::lock_guard guard(lock_);
  if (const auto awaited = awaited_.extract(number)) {
    awaited.mapped()->body.assign(body.begin(), body.end());
    awaited.mapped()->has_come = true;
  }
}

// The caller may hold the lock that a chore needs, so the wait does no more than move messages.
void SideChannel::send(WorldPe to, am::Kind kind, Bytes body) {
  messenger_.send(to, kind, body);
  if (messenger_.has_backlog() && messenger_.has_backlog_for(to))
    wait_until([&] { return messenger_.poll(), !messenger_.has_backlog_for(to); });
}

void SideChannel::send_ahead(rma::Context &context, WorldPe to, am::Kind kind, Bytes body) {
  if (messenger_.is_neighbour(to))
    return send(to, kind, body);
  messenger_.cut(to, kind, body, [&](const am::Message &message) {
    const bool may_go = messenger_.try_spend_credit(to, message);
    ensure(may_go, "an active message needs no credit");
    context.send_ahead(to, bytes_of(message.wire_header()), message.body);
  });
}

} // namespace weft::diagnose
