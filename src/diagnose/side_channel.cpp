#include "diagnose/side_channel.hpp"

namespace weft::diagnose {

SideChannel::SideChannel(comm::Engine &engine) : engine_(engine) {
  engine.messenger.open_side_channel([this](WorldPe from, Bytes body) { on_fragment(from, body); });
  engine.note_work();
}

void SideChannel::listen(Topic topic, std::function<void(Bytes)> listener) {
  listeners_[static_cast<int>(topic)] = std::move(listener);
}

void SideChannel::answer(Topic topic, std::function<Packet(Bytes)> answerer) {
  answerers_[static_cast<int>(topic)] = std::move(answerer);
}

void SideChannel::serve() {
  if (!Fiber::current())
    engine_.serve_other_pes();
}

void SideChannel::start_task(Topic topic, std::function<void()> task) {
  engine_.fibers.start(reinterpret_cast<std::uintptr_t>(&listeners_[static_cast<int>(topic)]),
                       std::move(task));
}

auto SideChannel::start_asking(WorldPe to, Topic topic, Bytes question)
    -> std::shared_ptr<const Reply> {
  const std::uint64_t number = ++numbered_;
  const auto reply = std::make_shared<Reply>();
  {
    const std::lock_guard guard(lock_);
    awaited_[number] = reply;
  }
  post(to, nullptr, {number, topic}, question);
  return reply;
}

Packet SideChannel::ask(WorldPe to, Topic topic, Bytes question) {
  const auto reply = start_asking(to, topic, question);
  wait([&] { return reply->has_come.load(); });
  return reply->body;
}

void SideChannel::post(WorldPe to, comm::Context *ahead_of, Header header, Bytes body) {
  comm::Messenger &messenger = engine_.messenger;
  const std::size_t most = messenger.largest_body(to) - sizeof header;
  if (header.number == 0 && body.size() > most)
    header.number = ++numbered_;
  bool is_backlogged = false;
  do {
    const Bytes part = body.first(std::min(body.size(), most));
    body = body.subspan(part.size());
    header.is_last = body.empty();
    const Packet fragment = packet_of({bytes_of(header), part});
    const comm::Message message(comm::Traffic::control, comm::side_tag, fragment);
    if (ahead_of && !messenger.is_neighbour(to) && messenger.try_spend_credit(to, message))
      ahead_of->send_ahead(to, bytes_of(message.wire_header()), message.body);
    else
      is_backlogged |= messenger.send(to, message) == comm::Messenger::Outcome::backlogged;
  } while (!body.empty());

  // The caller may hold the lock that a chore needs, so this does no more than move messages.
  if (is_backlogged)
    wait_until([&] { return messenger.poll(), !messenger.has_backlog_for(to); });
}

void SideChannel::on_fragment(WorldPe from, Bytes fragment) {
  const auto header = take<Header>(fragment);
  if (!header || header->topic > Topic::reply)
    return;
  const std::tuple key(from, header->topic, +header->number);
  if (header->is_last && !begun_.contains(key))
    return dispatch(from, *header, fragment);
  Packet &whole = begun_[key];
  whole.insert(whole.end(), fragment.begin(), fragment.end());
  if (header->is_last)
    dispatch(from, *header, begun_.extract(key).mapped());
}

void SideChannel::dispatch(WorldPe from, Header header, Bytes body) {
  if (header.topic == Topic::reply) {
    const std::lock_guard guard(lock_);
    if (const auto awaited = awaited_.extract(+header.number)) {
      awaited.mapped()->body.assign(body.begin(), body.end());
      awaited.mapped()->has_come = true;
    }
  } else if (const auto &listener = listeners_[static_cast<int>(header.topic)]) {
    listener(body);
  } else if (const auto &answerer = answerers_[static_cast<int>(header.topic)]) {
    engine_.fibers.start(reinterpret_cast<std::uintptr_t>(&answerer),
                         [=, this, &answerer, question = packet_of({body})] {
                           post(from, nullptr, {header.number, Topic::reply}, answerer(question));
                         });
  }
}

} // namespace weft::diagnose
