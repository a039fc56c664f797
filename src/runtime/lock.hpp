// Mellor-Crummey and Scott's queue lock: first come, first served, and each waiter watches its own
// memory. The program's variable is two words. One, on the lock's home PE, names the queue's last
// PE. The other, on every PE, says whether that PE holds the lock and who comes after it.
#pragma once

#include "rma/context.hpp"
#include "runtime/wiring.hpp"

namespace weft::runtime {

// `Variable` is C's long, or Fortran's INTEGER.
template <class Variable>
class Lock {
public:
  // Fails unless `variable` is symmetric. `context` is the default one.
  Lock(Routine routine, rma::Context &context, Wiring &wiring, volatile Variable *variable);

  void acquire();
  bool try_acquire();
  void release();

  WorldPe home() const { return WorldPe(home_); }

private:
  using Word = std::conditional_t<sizeof(Variable) == 8, std::uint32_t, std::uint16_t>;

  // A PE in a word is its number plus one, so that zero is nobody.
  static constexpr Word held = 1U << (8 * sizeof(Word) - 1);

  std::byte *mapping_of(volatile Word *word, int pe) const;
  Word update_tail(AtomicOp op, Word operand, Word expected = 0);
  void update_state(Word pe, AtomicOp op, Word operand);
  Word state() const;

  Routine routine_;
  rma::Context &context_;
  am::Messenger &messenger_;
  const memory::Segments &segments_;
  volatile Word *tail_;
  volatile Word *state_;
  Word me_;
  int home_;
};

} // namespace weft::runtime
