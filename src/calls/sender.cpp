#include "calls/sender.hpp"

namespace weft::calls {
namespace {

// Past this many half-filled batches, all leave. That bounds their memory in a job of any size.
constexpr std::size_t most_busy_lanes = 2048;

// A refusal lets a backlog grow by so many batches.
constexpr std::size_t backlog_step = 256;

} // namespace

Sender::Sender(p2p::Receiver &receiver)
    : receiver_(receiver), messenger_(receiver.messenger()),
      hold_(messenger_.engine(), [this](Clock::time_point held_by) {
        messenger_.poll(); // A neighbour's grant of credit may be waiting in the inbox.
        send_held(held_by);
      }) {
  messenger_.engine().add(*this);
}

void Sender::open(std::function<void(std::size_t)> check_backlog) {
  const std::lock_guard guard(lock_);
  check_backlog_ = std::move(check_backlog);
  lanes_.resize(messenger_.job_size());
}

bool Sender::has_too_many_lanes() const {
  return hold_.count() > most_busy_lanes + lanes_with_backlog_;
}

void Sender::begin_batch(Lane &lane, std::size_t capacity) {
  lane.batches.push_back({uninitialised_bytes(capacity)});
  lane.next = lane.batches.back().bytes.get();
  lane.end = lane.next + capacity;
  hold_.add(lane);
}

void Sender::seal(Lane &lane) {
  if (!lane.next)
    return;
  Batch &last = lane.batches.back();
  last.size = lane.next - last.bytes.get();
  lane.next = lane.end = nullptr;
  lane.run = nullptr;
}

void Sender::write_message(Lane &lane, const Message &message) {
  begin_batch(lane, message.body.size());
  lane.next = std::ranges::copy(message.body, lane.next).out;
  lane.batches.back().tag = static_cast<am::FixedTag>(message.tag);
  lane.batches.back().form = message.form();
  seal(lane);
}

void Sender::write_long_call(Lane &lane, int handler, Bytes payload, std::size_t capacity) {
  const LongCall head{handler, payload.size()};
  write_message(lane, {Traffic::call, am::call_tag, bytes_of(head), Form::fragment});
  for (am::Fragments fragments(payload, capacity); fragments.has_more();)
    write_message(lane, fragments.next(Traffic::call, am::long_call_tag));
  ++made_;
}

bool Sender::append(WorldPe to, int handler, Bytes payload) {
  const std::size_t capacity = std::min(messenger_.largest_body(to), fabric::Batch::usual_size);
  if (is_time_to_glance())
    messenger_.engine().meet_deadlines();
  const std::lock_guard guard(lock_);
  std::unique_ptr<Lane> &lane = lanes_[number(to)];
  if (!lane)
    (lane = std::make_unique<Lane>())->to = to;

  if (sizeof(CallRun) + CallRun::padded(payload.size()) > capacity) {
    seal(*lane);
    write_long_call(*lane, handler, payload, capacity);
    return true;
  }
  if (!lane->has_room(payload)) {
    seal(*lane);
    begin_batch(*lane, capacity);
  }
  write(*lane, handler, payload);
  return lane->batches.size() > 1 || has_too_many_lanes();
}

void Sender::set_backlog(Lane &lane, std::size_t batches) {
  lanes_with_backlog_ += (batches > 0) - (lane.backlog > 0);
  backlog_ += batches - std::exchange(lane.backlog, batches);
}

void Sender::plead(Lane &lane) {
  if (!std::exchange(lane.has_pleaded, true))
    return receiver_.plead_with(lane.to);
  if (!receiver_.take_refusal(lane.to))
    return;
  lane.has_pleaded = false;
  set_backlog(lane, lane.batches.size() + backlog_step);
  check_backlog_((backlog_ - lanes_with_backlog_ * backlog_step) * fabric::Batch::usual_size);
}

// Sends the sealed batches, as far as credit goes. Returns whether any has left.
bool Sender::push(Lane &lane, bool pleads) {
  ensure(lane.held_since.has_value() != lane.batches.empty(), "a lane with batches has a timer");
  bool has_sent = false;
  for (; lane.has_sealed_batch(); lane.batches.pop_front(), has_sent = true) {
    const auto &[bytes, size, tag, form] = lane.batches.front();
    if (messenger_.send(lane.to, {Traffic::call, tag, {bytes.get(), size}, form}) ==
        am::Messenger::Outcome::out_of_credit) {
      if (pleads && lane.batches.size() > lane.backlog)
        plead(lane);
      break;
    }
    lane.has_pleaded = false;
  }
  if (lane.batches.empty())
    hold_.remove(lane);
  if (lane.backlog > 0) [[unlikely]]
    set_backlog(lane, std::min(lane.backlog,
                               lane.batches.empty() ? 0 : lane.batches.size() + backlog_step));
  return has_sent;
}

// A lane that lacks credit is held afresh, and so is tried again later.
bool Sender::push_held(Clock::time_point held_by, bool pleads) {
  bool has_sent = false;
  hold_.release<Lane>(held_by, [&](Lane &lane) {
    if (lane.batches.size() == 1) // Behind others that lack credit, it may as well go on filling.
      seal(lane);
    has_sent |= push(lane, pleads);
    if (lane.held_since)
      hold_.add(lane);
  });
  return has_sent;
}

bool Sender::is_clear(WorldPe to, bool is_for_handler) {
  messenger_.engine().meet_deadlines();
  const std::lock_guard guard(lock_);
  Lane &lane = *lanes_[number(to)];
  push(lane, is_for_handler);
  if (has_too_many_lanes())
    push_held(Clock::time_point::max(), is_for_handler);
  const bool may_stay = is_for_handler && lane.batches.size() <= lane.backlog;
  return (may_stay || !lane.has_sealed_batch()) && !has_too_many_lanes();
}

bool Sender::send_held(Clock::time_point held_by) {
  const std::lock_guard guard(lock_);
  return push_held(held_by, false);
}

// A program that polls between its calls is not idle.
bool Sender::serve(progress::Occasion occasion) {
  if (occasion != progress::Occasion::program_waits || hold_.count() == 0 || waiters > 0)
    return false;
  const std::uint64_t so_far = made();
  return made_at_look_.exchange(so_far) == so_far && flush();
}

bool Sender::clear() {
  const std::lock_guard guard(lock_);
  const bool has_dropped = hold_.count() > 0;
  hold_.release<Lane>(Clock::time_point::max(), [&](Lane &lane) { hold_.remove(lane); });
  for (std::unique_ptr<Lane> &lane : lanes_)
    lane.reset();
  made_ = lanes_with_backlog_ = backlog_ = 0;
  return has_dropped;
}

} // namespace weft::calls
