#include "runtime/lock.hpp"

#include "comm/watch.hpp"

namespace weft::runtime {
namespace {

// The locks of an array get different homes.
int home_of(Routine routine, const comm::Paths &paths, volatile long *variable) {
  const auto location = paths.segments.locate(variable, sizeof *variable);
  if (!location)
    comm::fail_not_symmetric(routine, {"lock", variable}, sizeof *variable, paths.segments);
  return static_cast<int>(location->offset / sizeof *variable % paths.job_size);
}

} // namespace

Lock::Lock(Routine routine, comm::Context &context, const comm::Paths &paths,
           volatile long *variable)
    : routine_(routine), context_(context),
      tail_(reinterpret_cast<volatile std::uint32_t *>(variable)), state_(tail_ + 1),
      me_(number(paths.me) + 1), home_(home_of(routine, paths, variable)) {}

void Lock::acquire() {
  if (state() != 0)
    fail(routine_, "this PE holds or awaits the lock already, or the lock did not start as zero");
  if (const std::uint32_t ahead = update_tail(AtomicOp::swap, me_))
    mark(ahead, me_);
  else
    mark(me_, held);
  wait_until([&] { return state() & held; });
}

bool Lock::try_acquire() {
  if (state() != 0 || update_tail(AtomicOp::compare_swap, me_, 0) != 0) {
    wait_briefly();
    return false;
  }
  mark(me_, held);
  return true;
}

void Lock::release() {
  context_.quiet(routine_);
  if (!(state() & held)) // Old programs clear a lock before they first use it.
    return;
  if (state() == held && update_tail(AtomicOp::compare_swap, 0, me_) != me_)
    wait_until([&] { return state() != held; }); // A PE has queued, and is about to say so.

  const std::uint32_t next = __atomic_exchange_n(state_, 0, __ATOMIC_SEQ_CST) & ~held;
  if (next != 0)
    mark(next, held);
}

std::uint32_t Lock::update_tail(AtomicOp op, std::uint32_t operand, std::uint32_t expected) {
  std::uint32_t earlier = 0;
  context_.atomic(routine_, {"lock", tail_}, {op, sizeof earlier, operand, expected}, &earlier,
                  home_);
  return earlier;
}

void Lock::mark(std::uint32_t pe, std::uint32_t bits) {
  context_.atomic(routine_, {"lock", state_}, {AtomicOp::bit_or, sizeof bits, bits}, nullptr,
                  static_cast<int>(pe - 1));
}

std::uint32_t Lock::state() const { return comm::load(state_); }

} // namespace weft::runtime
