#include "comm/mail/mail.hpp"

#include "base/signals.hpp"

#include <weft/extensions.h>

namespace weft::comm {
namespace {

using namespace std::chrono_literals;
using State = PostedReceive::State;

// The carrier's naps grow from the one to the other while it finds nothing to do.
constexpr Clock::duration shortest_nap = 20us;
constexpr Clock::duration longest_nap = 1ms;

// A PE that has been given nothing for so long makes room for more.
constexpr Clock::duration patience = 10ms;

Awaited receiver_awaited(Routine routine, WorldPe pe) {
  return {routine, fmt::format("for PE {} to receive", number(pe))};
}

} // namespace

Mail::Mail(PostOffice &post, Workers &workers)
    : post_(post), outgoing_(post), receives_(post, workers), notices_(post, outgoing_) {
  // A sender that is held back cannot join the collective that this PE waits in.
  post.during_long_waits = [this] {
    if (has_held_up_senders())
      note_nothing_found();
  };
}

void Mail::note_nothing_found() {
  const bool are_held_up = has_held_up_senders();
  if (are_held_up)
    Senders(post_).take_in();

  const auto now = Clock::now();
  if (now < next_review_.load())
    return;
  next_review_ = now + patience;
  if (has_delivered_.exchange(false))
    return;
  for (Correspondent *sender : post_.all_correspondents())
    sender->make_room();
  if (are_held_up)
    notices_.credit_all();
  if (!outgoing_.is_empty())
    leave_to_carrier();
}

// The receiver may be waiting to send here, so this PE takes in its own mail from the start.
void Mail::wait_for_receiver(Routine routine, WorldPe to, auto &&condition) {
  if (condition())
    return;
  report_hold_up(to);
  wait(
      [&] {
        note_nothing_found();
        return condition();
      },
      [&] { return receiver_awaited(routine, to); });
}

void Mail::report_hold_up(WorldPe to) {
  post_.correspondent(to).with_link([](Link &link) { link.report_hold_up(); });
}

void Mail::dispatch(Routine routine, WorldPe to, const Letter &letter) {
  if (outgoing_.send(to, letter)) [[likely]]
    return;
  report_hold_up(to);
  leave_to_carrier();
  wait_for_receiver(routine, to, [&] { return !outgoing_.is_full(to); });
}

void Mail::send(Routine routine, WorldPe to, Bytes message) {
  Correspondent &receiver = post_.correspondent(to);
  const WorldPe me = post_.paths().me;
  if (to == me ||
      message.size() <= std::min<std::size_t>(SHMEMX_EAGER_SIZE, receiver.link().largest_body()))
    return dispatch(routine, to, {message_tag, mail_kind(post_.epoch()), message});

  const Announcement body{message.size(),
                          derive_tag(derive_tag(TagRoot::announcements, number(me)), ++announced_)};
  dispatch(routine, to, {message_tag, mail_kind(post_.epoch(), true), bytes_of(body)});
  wait([&] { return receiver.try_receive(body.tag, [](const Letter &) {}); },
       [&] { return receiver_awaited(routine, to); });
  move_announced(post_, routine, body.tag, {number(to), message}, {});
}

Envelope Mail::receive(Routine routine, std::optional<WorldPe> from, MutableBytes into) {
  PostedReceive receive{routine, from, into, true};
  receives_.post(receive);
  wait([&] { return receive.state != State::posted; },
       [&] {
         return Awaited{routine, from ? fmt::format("for a message from PE {}", number(*from))
                                      : "for a message from any PE"};
       });
  if (receive.state == State::announced)
    receives_.fetch(receive);
  return receive.envelope;
}

std::optional<Envelope> Mail::probe(std::optional<WorldPe> from) {
  advance();
  return receives_.probe(from);
}

void Mail::post(PostedReceive &receive) {
  receives_.post(receive);
  advance();
  leave_to_carrier();
}

void Mail::notify(Routine routine, WorldPe to, std::uint64_t id) {
  dispatch(routine, to, {notice_tag, mail_kind(post_.epoch()), bytes_of(id)});
}

// Taking the link's lock between the two would keep their cache misses from overlapping.
void Mail::write_and_notify(Routine routine, WorldPe to, std::uint64_t id, std::byte *dest,
                            Bytes data) {
  node::claim_line(dest);
  const bool has_left = post_.correspondent(to).with_link([&](auto &link) {
    node::copy(dest, data);
    return outgoing_.is_empty() &&
           link.try_send({notice_tag, mail_kind(post_.epoch()), bytes_of(id)});
  });
  if (!has_left) [[unlikely]]
    notify(routine, to, id);
}

void Mail::await_room_for_notice(Routine routine, WorldPe to) {
  wait_for_receiver(routine, to, [&] { return notices_.try_use_credit(to); });
}

std::optional<Notice> Mail::take_notice() {
  const auto notice = notices_.take();
  if (notice)
    note_delivery();
  if (!outgoing_.is_empty()) [[unlikely]] // It may be a credit.
    leave_to_carrier();
  return notice;
}

void Mail::discard_unread() {
  post_.begin_next_epoch();
  outgoing_.clear();
  notices_.clear();
}

bool Mail::advance() {
  const bool pushed = outgoing_.push();
  if (receives_.match())
    note_delivery();
  else if (!pushed)
    return false;
  advances_.fetch_add(1, std::memory_order_relaxed); // Only its changing matters.
  return true;
}

void Mail::leave_to_carrier() {
  if (is_carrier_awake_)
    return;
  std::call_once(carrier_started_,
                 [&] { start_thread("weft-mail", [this] { carry(); }).detach(); });
  const std::lock_guard guard(carrier_lock_);
  carrier_needed_.notify_one();
}

void Mail::carry() {
  const auto has_work = [&] { return !outgoing_.is_empty() || !receives_.is_empty(); };
  for (Clock::duration nap = shortest_nap;; sleep_for(nap)) {
    nap = advance() ? shortest_nap : std::min(2 * nap, longest_nap);
    if (nap == longest_nap && !has_work()) {
      // Either this thread sees the new work, or whoever made it sees that it sleeps.
      std::unique_lock guard(carrier_lock_);
      is_carrier_awake_ = false;
      carrier_needed_.wait(guard, has_work);
      nap = shortest_nap;
    }
    is_carrier_awake_ = true;
  }
}

} // namespace weft::comm
