// Mellor-Crummey and Scott's queue lock: first come, first served, and each waiter watches its own
// memory. The program's `long` is two words. One, on the lock's home PE, names the queue's last
// PE. The other, on every PE, says whether that PE holds the lock and who comes after it.
#pragma once

#include "comm/context.hpp"

namespace weft::runtime {

class Lock {
public:
  // Fails unless `variable` is symmetric. `context` is the default one.
  Lock(Routine routine, comm::Context &context, const comm::Paths &paths, volatile long *variable);

  void acquire();
  bool try_acquire();
  void release();

private:
  // A PE in a word is its number plus one, so that zero is nobody.
  static constexpr std::uint32_t held = 1U << 31;

  std::byte *mapping_of(volatile std::uint32_t *word, std::uint32_t pe) const;
  std::uint32_t update_tail(AtomicOp op, std::uint32_t operand, std::uint32_t expected = 0);
  void mark(std::uint32_t pe, std::uint32_t bits);
  std::uint32_t state() const;

  Routine routine_;
  comm::Context &context_;
  const memory::Segments &segments_;
  volatile std::uint32_t *tail_;
  volatile std::uint32_t *state_;
  std::uint32_t me_;
  int home_;
};

} // namespace weft::runtime
