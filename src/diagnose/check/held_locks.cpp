#include "diagnose/check/held_locks.hpp"

#include "diagnose/entry.hpp"

namespace weft::diagnose {
namespace {

// Then it is a new lock, in the place of one that was abandoned while held.
bool is_zero(const volatile void *lock, std::size_t size) {
  const auto *bytes = static_cast<const volatile char *>(lock);
  return std::all_of(bytes, bytes + size, [](char byte) { return byte == 0; });
}

} // namespace

void HeldLocks::before_taking(Routine routine, const volatile void *lock, std::size_t size) const {
  const std::lock_guard guard(guard_);
  if (const auto found = held_.find(lock); found != held_.end() && !is_zero(lock, size))
    fail(routine,
         "this PE already holds the lock {}, taken{}; locks do not nest, so clear it first",
         objects_.name_of(lock, size), at(found->second.taken));
}

void HeldLocks::note_taken(const volatile void *lock, std::size_t size) {
  const std::lock_guard guard(guard_);
  held_[lock] = {size, Entry::site()};
}

void HeldLocks::before_clearing(Routine routine, const volatile void *lock, std::size_t size) {
  const std::lock_guard guard(guard_);
  if (held_.erase(lock) == 0)
    fail(routine,
         "this PE does not hold the lock {}; only the PE that set a lock may clear it, and "
         "a lock starts clear if it starts as 0",
         objects_.name_of(lock, size));
}

std::string HeldLocks::describe() const {
  const std::lock_guard guard(guard_);
  std::string text;
  for (const auto &[lock, held] : held_)
    text += fmt::format("holding the lock {}, taken{}\n", objects_.name_of(lock, held.size),
                        at(held.taken));
  return text;
}

} // namespace weft::diagnose
