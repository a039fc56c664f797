#include "diagnose/check/held_writes.hpp"

#include "node/copy.hpp"

#include <thread>

namespace weft::diagnose {
namespace {

using namespace std::chrono_literals;
using rma::Operation;

// The longest leaves 5 ms of the promised 10 for the thread that delivers.
constexpr std::chrono::microseconds shortest_delay = 2ms;
constexpr std::chrono::microseconds longest_delay = 5ms;

// While so much is held, further writes pass it by. Of a larger put, the end is held.
constexpr std::size_t most_writes = 32;
constexpr std::size_t most_bytes = 4_MiB;
constexpr std::size_t largest_write = 1_MiB;

// The chance of being held halves with every second expiry, down to one in 4,096.
constexpr unsigned most_halvings = 12;

bool could_be_flag(const Operation &op) {
  return op.writes() && (op.notice || op.has_word() || op.bytes() <= sizeof(std::uint64_t));
}

Operation part_of(Operation put, std::size_t offset, std::size_t bytes) {
  return Operation::put(put.routine, static_cast<std::byte *>(put.dest) + offset,
                        static_cast<const std::byte *>(put.source) + offset, bytes, put.pe);
}

} // namespace

bool HeldWrites::Held::must_precede(const Held &later) const {
  return context == later.context && op.pe == later.op.pe && number < later.number &&
         (fence < later.number || (op.has_word() && op.word == later.op.word));
}

std::optional<Operation> HeldWrites::admit(rma::Context &context, Operation op, Site site,
                                           const std::shared_ptr<const race::Transfer> &transfer) {
  Held write{&context, op, site, ++numbered_};
  const bool is_held = !overtakes(write) && chooses_to_hold(write);
  if (is_held && op.bytes() <= largest_write) {
    write.transfer = transfer;
    hold(std::move(write));
    return std::nullopt;
  }
  deliver_before(write);
  if (!is_held)
    return op;
  const std::size_t head = op.bytes() - largest_write;
  write.op = part_of(op, head, largest_write);
  write.performs_rest = std::this_thread::get_id();
  hold(std::move(write));
  return part_of(op, 0, head);
}

void HeldWrites::note_rest_performed() {
  for (Held &write : held_)
    if (write.performs_rest == std::this_thread::get_id()) {
      write.performs_rest.reset();
      draw_delay(write);
    }
}

// A write to another PE counts only after a fence, which programs mistake for a quiet.
bool HeldWrites::overtakes(const Held &write) {
  bool any = false;
  if (could_be_flag(write.op))
    for (Held &earlier : held_)
      if (earlier.site != write.site &&
          (earlier.fence < write.number ||
           earlier.context->members()[earlier.op.pe] == write.context->members()[write.op.pe]))
        any = earlier.is_overtaken = true;
  return any;
}

bool HeldWrites::chooses_to_hold(const Held &write) {
  const Operation &op = write.op;
  if (op.reads() || op.notice || op.bytes() == 0 ||
      ((op.is_strided() || op.has_word()) && op.bytes() > largest_write) ||
      held_.size() == most_writes || bytes_ >= most_bytes)
    return false;
  const unsigned halvings = std::min(histories_[write.site].expiries / 2, most_halvings);
  return random_() % (1U << halvings) == 0;
}

void HeldWrites::hold(Held write) {
  Operation &op = write.op;
  if (op.kind == Operation::Kind::put) {
    const auto packed = static_cast<std::ptrdiff_t>(op.strides.block);
    write.data.resize(op.bytes());
    node::copy_strided(write.data.data(), static_cast<const std::byte *>(op.source),
                       {op.strides.block, op.strides.count, packed, op.strides.source});
    op.source = write.data.data();
    op.strides.source = packed;
  }
  draw_delay(write);
  bytes_ += write.data.size();
  held_.push_back(std::move(write));
}

void HeldWrites::draw_delay(Held &write) {
  write.delay = shortest_delay +
                1us * static_cast<long>(random_() % (longest_delay - shortest_delay).count());
  write.due = Clock::now() + write.delay;
}

void HeldWrites::fence(const rma::Context &context, const PeFilter &takes_stores) {
  ++numbered_;
  for (auto write = held_.begin(); write != held_.end();) {
    const bool is_fenced = write->context == &context;
    if (is_fenced)
      write->fence = std::min(write->fence, numbered_);
    write = is_fenced && takes_stores(write->op.pe) ? release(write) : std::next(write);
  }
}

// An overtaken write stays for its whole delay, or its target would have no time to miss it. The
// others land in an order that the seed alone decides, however fast the program has issued them.
void HeldWrites::complete(const rma::Context &context, const PeFilter &is_covered) {
  const auto turn = [&](const Held &write) {
    const bool stays = write.context != &context || !is_covered(write.op.pe);
    return std::tuple(stays, write.is_overtaken,
                      write.is_overtaken ? write.due.time_since_epoch() : write.delay);
  };
  for (Position next; (next = std::ranges::min_element(held_, {}, turn)) != held_.end() &&
                      !std::get<0>(turn(*next));
       deliver(next))
    if (next->is_overtaken) {
      std::this_thread::sleep_until(next->due);
      note_expiry(next->site);
    }
}

void HeldWrites::deliver_fenced() {
  for (auto write = held_.begin(); write != held_.end();)
    write = write->fence != UINT64_MAX ? release(write) : std::next(write);
}

void HeldWrites::deliver_overdue() {
  const auto due = [](const Held &write) {
    return write.performs_rest ? Clock::time_point::max() : write.due;
  };
  for (Position next; (next = std::ranges::min_element(held_, {}, due)) != held_.end() &&
                      due(*next) <= Clock::now();
       deliver(next))
    note_expiry(next->site);
}

// What must precede one of these must precede `later` too, so one pass is enough.
void HeldWrites::deliver_before(const Held &later) {
  for (auto write = held_.begin(); write != held_.end();)
    write = write->must_precede(later) ? release(write) : std::next(write);
}

void HeldWrites::deliver(Position write) {
  deliver_before(*write);
  release(write);
}

// The context's own fence came too early for a write that was held through it.
auto HeldWrites::release(Position write) -> Position {
  if (write->transfer)
    write->transfer->announce(race::Transfer::Stage::landing);
  write->context->perform(write->op);
  if (write->fence != UINT64_MAX)
    write->context->fence(write->op.routine);
  bytes_ -= write->data.size();
  return held_.erase(write);
}

// Writes that were held together count once.
void HeldWrites::note_expiry(Site site) {
  History &history = histories_[site];
  if (const auto now = Clock::now(); now - history.last_expiry >= shortest_delay)
    history = {history.expiries + 1, now};
}

} // namespace weft::diagnose
