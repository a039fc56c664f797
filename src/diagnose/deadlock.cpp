#include "diagnose/deadlock.hpp"

#include "base/pe_groups.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"

namespace weft::diagnose {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration suspicious_stall = 250ms;
constexpr Clock::duration between_tries = 50ms;
constexpr Clock::duration after_tolerated_deadlock = 2s;

int parent_of(int pe) { return (pe - 1) / 2; }

} // namespace

void DeadlockSearch::Tally::add(const Tally &other) {
  messages.begun += other.messages.begun;
  messages.ended += other.messages.ended;
  messages.changes += other.messages.changes;
  leaving += other.leaving;
  at_limit += other.at_limit;
  releasing += other.releasing;
  watching += other.watching;
}

DeadlockSearch::DeadlockSearch(p2p::Receiver &receiver, Stalls &stalls, Subject subject)
    : messenger_(receiver.messenger()), receiver_(receiver), stalls_(stalls),
      subject_(std::move(subject)), me_(number(messenger_.me())), pes_(messenger_.job_size()) {
  for (const int child : {2 * me_ + 1, 2 * me_ + 2})
    if (child < pes_)
      children_.push_back(child);
}

void DeadlockSearch::step(Clock::duration stalled_for) {
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || stalled_for < suspicious_stall)
    return;

  if (stage_ == Stage::tallying)
    try_to_tally();
  else if (stage_ == Stage::confessing)
    hear_confessions();
  else if (const auto order = receive<Order>(parent_of(me_)))
    obey(*order);
}

void DeadlockSearch::try_to_tally() {
  for (; children_heard_ < children_.size(); ++children_heard_) {
    const auto tally = receive<Tally>(children_[children_heard_]);
    if (!tally)
      return;
    below_.add(*tally);
  }
  if (Clock::now() < next_try_)
    return;
  next_try_ = Clock::now() + between_tries;
  const auto changes = subject_.changes_if_stuck();
  if (!changes)
    return;

  const auto [events, sent, arrived] = messenger_.counts();
  Tally tally{{sent, arrived, *changes + events}, stalls_.is_leaving(), receiver_.is_at_limit()};
  tally.releasing = stalls_.any_releases();
  tally.watching = stalls_.any_watches_variable();
  tally.add(std::exchange(below_, {}));
  children_heard_ = 0;
  if (me_ == 0)
    return judge(tally);
  send(parent_of(me_), bytes_of(tally));
  stage_ = Stage::awaiting_order;
}

void DeadlockSearch::judge(const Tally &tally) {
  last_wave_ = tally;
  const bool is_deadlock = termination_.is_shown_by(tally.messages);
  const bool is_held_by_destructor = tally.releasing > 0 && tally.watching == 0;
  if (is_deadlock &&
      (subject_.is_checked || tally.leaving > 0 || tally.at_limit > 0 || is_held_by_destructor))
    return obey(Order::confess);
  if (is_deadlock)
    next_try_ = Clock::now() + after_tolerated_deadlock;
  obey(Order::tally);
}

void DeadlockSearch::obey(Order order) {
  for (const int child : children_)
    send(child, bytes_of(order));
  stalls_.ask_for_fresh_looks();
  stage_ = order == Order::tally ? Stage::tallying : Stage::confessing;
  if (stage_ == Stage::tallying)
    return;

  flush_output(); // The launcher is about to kill this PE.
  const std::string text = confession();
  if (me_ == 0)
    confessions_.push_back(text);
  else
    send(0, std::as_bytes(std::span(text)));
}

std::string DeadlockSearch::confession() const {
  std::string text;
  for (const pid_t thread : program_threads())
    text += stalls_.describe(thread).value_or("") + '\n';
  if (receiver_.is_at_limit())
    text += "has reached SHMEM_UNEXPECTED_LIMIT with messages or calls that it has not received\n";
  return text + subject_.remarks();
}

void DeadlockSearch::hear_confessions() {
  if (me_ != 0)
    return;
  while (std::ssize(confessions_) < pes_) {
    const auto text = receive_bytes(static_cast<int>(confessions_.size()));
    if (!text)
      return;
    confessions_.emplace_back(reinterpret_cast<const char *>(text->data()), text->size());
  }

  const bool any_left = last_wave_.leaving > 0;
  locate_failures(nullptr);
  fail("deadlock", "{}, and nothing is in flight\n  {}\n{}",
       any_left ? "every PE has either exited or is waiting" : "every PE is waiting",
       join(group_like_pes(confessions_), "\n  "),
       last_wave_.at_limit > 0
           ? "Receive messages and notices, or run calls, sooner; or raise SHMEM_UNEXPECTED_LIMIT."
       : any_left ? "A PE that ends must first send what others wait for, and clear its locks."
                  : "Look for an update that is never sent, a lock that is never cleared, or a "
                    "collective that\nsome PEs skip, or call with a different team, active set or "
                    "pSync.");
}

// An inquiry that is too long for one message is cut short.
void DeadlockSearch::send(int to, Bytes body) {
  body = body.first(
      std::min({body.size(), messenger_.largest_body(WorldPe(to)), am::Router::largest_relayed}));
  messenger_.send(WorldPe(to), {am::Traffic::inquiry, am::inquiry_tag, body});
}

std::optional<std::vector<std::byte>> DeadlockSearch::receive_bytes(int from) {
  const auto envelope = receiver_.probe(am::inquiry_tag, WorldPe(from));
  if (!envelope)
    return std::nullopt;
  std::vector<std::byte> body(envelope->size);
  p2p::PostedReceive receive(am::Traffic::inquiry, am::inquiry_tag, WorldPe(from), body);
  receiver_.try_receive(receive);
  return body;
}

template <class T>
std::optional<T> DeadlockSearch::receive(int from) {
  const auto inquiry = receive_bytes(from);
  Bytes body = inquiry ? Bytes(*inquiry) : Bytes();
  return take<T>(body);
}

} // namespace weft::diagnose
