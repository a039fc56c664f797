#include "runtime/lock.hpp"

#include "comm/watch.hpp"
#include "node/atomics.hpp"
#include "node/copy.hpp"

namespace weft::runtime {
namespace {

// The locks of an array get different homes.
int home_of(Routine routine, const comm::Paths &paths, volatile long *variable) {
  const auto location = paths.segments.locate(variable, sizeof *variable);
  if (!location)
    comm::fail_not_symmetric(routine, {"lock", variable}, sizeof *variable, paths.segments);
  return static_cast<int>(static_cast<unsigned>(location->offset / sizeof *variable) %
                          paths.job_size);
}

} // namespace

Lock::Lock(Routine routine, comm::Context &context, const comm::Paths &paths,
           volatile long *variable)
    : routine_(routine), context_(context), segments_(paths.segments),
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
  context_.quiet_for_barrier(routine_); // The atomic that passes the lock on orders the stores.
  if (!(state() & held))                // Old programs clear a lock before they first use it.
    return;
  if (state() == held && update_tail(AtomicOp::compare_swap, 0, me_) != me_)
    wait_until([&] { return state() != held; }); // A PE has queued, and is about to say so.

  // No other PE writes this one's state now. The two cache misses of the hand-over overlap.
  const std::uint32_t next = state() & ~held;
  if (next != 0)
    node::claim_line(mapping_of(state_, next - 1));
  __atomic_store_n(state_, 0, __ATOMIC_RELAXED); // The atomics that follow order it.
  if (next != 0)
    mark(next, held);
}

inline std::byte *Lock::mapping_of(volatile std::uint32_t *word, std::uint32_t pe) const {
  return context_.atomic_shortcut(segments_, const_cast<std::uint32_t *>(word), sizeof *word,
                                  static_cast<int>(pe));
}

inline std::uint32_t Lock::update_tail(AtomicOp op, std::uint32_t operand, std::uint32_t expected) {
  if (std::byte *mapped = mapping_of(tail_, home_))
    return node::apply(op, mapped, operand, expected);
  std::uint32_t earlier = 0;
  context_.atomic(routine_, {"lock", tail_}, {op, sizeof earlier, operand, expected}, &earlier,
                  home_);
  return earlier;
}

inline void Lock::mark(std::uint32_t pe, std::uint32_t bits) {
  if (std::byte *mapped = mapping_of(state_, pe - 1))
    return node::update(AtomicOp::bit_or, mapped, bits);
  context_.atomic(routine_, {"lock", state_}, {AtomicOp::bit_or, sizeof bits, bits}, nullptr,
                  static_cast<int>(pe - 1));
}

std::uint32_t Lock::state() const { return comm::load(state_); }

} // namespace weft::runtime
