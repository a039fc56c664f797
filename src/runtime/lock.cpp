#include "runtime/lock.hpp"

#include "node/atomics.hpp"
#include "node/copy.hpp"
#include "rma/watch.hpp"

#include <utility>

namespace weft::runtime {
namespace {

// The locks of an array get different homes.
int home_of(Routine routine, const rma::Paths &paths, volatile void *variable, std::size_t size) {
  const auto location = paths.segments.locate(variable, size);
  if (const auto block = location ? nullptr : paths.team_blocks.find(variable))
    return number(block->first_pe);
  if (!location)
    rma::fail_not_symmetric(routine, {"lock", variable}, size, paths.segments);
  return static_cast<int>(static_cast<unsigned>(location->offset / size) % paths.job_size);
}

} // namespace

template <class Variable>
Lock<Variable>::Lock(Routine routine, rma::Context &context, Wiring &wiring,
                     volatile Variable *variable)
    : routine_(routine), context_(context), messenger_(wiring.messenger),
      segments_(wiring.paths.segments), tail_(reinterpret_cast<volatile Word *>(variable)),
      state_(tail_ + 1), me_(number(wiring.paths.me) + 1),
      home_(home_of(routine, wiring.paths, variable, sizeof *variable)) {
  if (std::cmp_greater_equal(wiring.paths.job_size, held))
    fail(routine, "this kind of lock serves up to {} PEs, but the job has {}", held - 1,
         wiring.paths.job_size);
}

template <class Variable>
void Lock<Variable>::acquire() {
  if (state() != 0)
    fail(routine_, "this PE holds or awaits the lock already, or the lock did not start as zero; "
                   "locks do not nest, so clear it first");
  if (const Word ahead = update_tail(AtomicOp::swap, me_))
    update_state(ahead, AtomicOp::bit_or, me_);
  else
    update_state(me_, AtomicOp::bit_or, held);
  wait_for_others([&] { return state() & held; },
                  [&] {
                    return Awaited{routine_, "for the lock ", tail_, sizeof(Variable)};
                  });
}

template <class Variable>
bool Lock<Variable>::try_acquire() {
  if (state() != 0 || update_tail(AtomicOp::compare_swap, me_, 0) != 0) {
    wait_briefly();
    return false;
  }
  update_state(me_, AtomicOp::bit_or, held);
  return true;
}

template <class Variable>
void Lock<Variable>::release() {
  context_.quiet_for_barrier(routine_); // The atomic that passes the lock on orders the stores.
  if (!(state() & held))                // Old programs clear a lock before they first use it.
    return;
  if (state() == held && update_tail(AtomicOp::compare_swap, 0, me_) != me_)
    wait_until([&] { return state() != held; }); // A PE has queued, and is about to say so.

  // No other PE writes this one's state now. The two cache misses of the hand-over overlap.
  const Word next = state() & ~held;
  if (next != 0)
    node::claim_line(mapping_of(state_, next - 1));
  if constexpr (sizeof(Word) == 2) // A NIC that swaps the tail writes this half back too.
    update_state(me_, AtomicOp::swap, 0);
  else
    __atomic_store_n(state_, 0, __ATOMIC_RELAXED); // The atomics that follow order it.
  if (next != 0)
    update_state(next, AtomicOp::bit_or, held);
}

template <class Variable>
inline std::byte *Lock<Variable>::mapping_of(volatile Word *word, int pe) const {
  return context_.atomic_shortcut(segments_, const_cast<Word *>(word), sizeof *word, pe);
}

template <class Variable>
inline auto Lock<Variable>::update_tail(AtomicOp op, Word operand, Word expected) -> Word {
  if (std::byte *mapped = mapping_of(tail_, home_))
    return node::apply(op, mapped, operand, expected);
  Word earlier = 0;
  context_.atomic(routine_, {"lock", tail_}, {op, sizeof earlier, operand, expected}, &earlier,
                  home_);
  return earlier;
}

template <class Variable>
inline void Lock<Variable>::update_state(Word pe, AtomicOp op, Word operand) {
  std::byte *mapped = mapping_of(state_, pe - 1);
  if (!mapped)
    return context_.atomic(routine_, {"lock", state_}, {op, sizeof operand, operand}, nullptr,
                           pe - 1);
  node::update(op, mapped, operand);
  if (pe != me_)
    messenger_.wake(WorldPe(pe - 1));
}

template <class Variable>
auto Lock<Variable>::state() const -> Word {
  return rma::load(state_);
}

template class Lock<long>;
template class Lock<int>;

} // namespace weft::runtime
