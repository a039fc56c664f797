#include "comm/mail/receives.hpp"

namespace weft::comm {
namespace {

using State = PostedReceive::State;

Announcement read_announcement(Letter letter) {
  return letter.kind % 2 == 1 ? take<Announcement>(letter.body).value_or(Announcement{})
                              : Announcement{letter.body.size(), 0};
}

} // namespace

void move_announced(PostOffice &post, Routine routine, std::uint64_t tag, const Send &send,
                    const Receive &receive) {
  static const std::string &name = *new std::string("a large message"); // It may outlast main.
  const Members world(post.paths().job_size);
  post.exchange({routine, world, number(post.paths().me), tag, name}, send, receive);
}

void Receives::post(PostedReceive &receive) {
  const std::lock_guard guard(lock_);
  posted_.push_back(&receive);
  waiting_ = posted_.size();
}

bool Receives::cancel(PostedReceive &receive) {
  const std::lock_guard guard(lock_);
  const bool was_posted = std::erase(posted_, &receive) > 0;
  waiting_ = posted_.size();
  return was_posted;
}

auto Receives::first_for(WorldPe from) -> std::deque<PostedReceive *>::iterator {
  return std::ranges::find_if(
      posted_, [&](const PostedReceive *receive) { return receive->from.value_or(from) == from; });
}

bool Receives::match() {
  if (is_empty())
    return false;
  const std::lock_guard guard(lock_);
  const auto match_next = [&] {
    for (const PostedReceive *receive : posted_)
      if (!receive->from)
        return senders_.find([&](Correspondent &sender) { return match_from(sender); });
      else if (match_from(post_.correspondent(*receive->from)))
        return true;
    return false;
  };
  bool any = false;
  while (match_next())
    any = true;
  return any;
}

// A message goes to the oldest receive that fits it, whichever one has had it looked for.
bool Receives::match_from(Correspondent &sender) {
  const auto first = first_for(sender.pe());
  if (first == posted_.end())
    return false;
  PostedReceive &receive = **first;
  State reached = State::done;
  const bool has_come = sender.try_read_mail(message_tag, post_.epoch(), [&](const Letter &letter) {
    const auto [size, tag] = read_announcement(letter);
    receive.envelope = {sender.pe(), size};
    receive.tag = tag;
    if (letter.kind % 2 == 1)
      reached = State::announced;
    else if (size <= receive.into.size())
      node::copy(receive.into.data(), letter.body);
  });
  if (!has_come)
    return false;
  if (receive.envelope.size > receive.into.size())
    fail(receive.routine,
         "the message from PE {} has {} bytes, but dest has room for only {}; "
         "shmemx_probe tells a message's size",
         number(sender.pe()), receive.envelope.size, receive.into.size());

  posted_.erase(first);
  waiting_.store(posted_.size(), std::memory_order_relaxed); // Too high a count is harmless.
  if (reached == State::announced && !receive.is_attended)
    workers_.submit(receive.tag, [this, &receive] { fetch(receive); });
  else
    receive.state.store(reached, std::memory_order_release); // Its owner may now free it.
  return true;
}

void Receives::fetch(PostedReceive &receive) {
  const int from = number(receive.envelope.from);
  move_announced(post_, receive.routine, receive.tag, {from, {}}, {});
  move_announced(post_, receive.routine, receive.tag, {},
                 {from, receive.into.first(receive.envelope.size)});
  receive.state = State::done;
}

std::optional<Envelope> Receives::probe(std::optional<WorldPe> from) {
  const std::lock_guard guard(lock_);
  std::optional<Envelope> found;
  const auto look = [&](Correspondent &sender) {
    const auto note = [&](const Letter &letter) {
      found = {sender.pe(), read_announcement(letter).size};
    };
    return first_for(sender.pe()) == posted_.end() &&
           sender.try_read_mail(message_tag, post_.epoch(), note, Correspondent::Then::keep);
  };
  if (from)
    look(post_.correspondent(*from));
  else if (senders_.find(look))
    senders_.step_back(); // A receive from any PE must get this message.
  return found;
}

} // namespace weft::comm
