// Ordering, completion and locks.
#pragma once

#include "api/common.hpp"
#include "runtime/lock.hpp"

namespace weft::api {

void fence_elsewhere(Routine routine, shmem_ctx_t ctx);
void quiet_elsewhere(Routine routine, shmem_ctx_t ctx, std::span<const int> pes);

inline void fence(Routine routine, shmem_ctx_t ctx) {
  if (!context(ctx).is_all_mapped()) [[unlikely]]
    return fence_elsewhere(routine, ctx);
  context(ctx).fence(routine);
}

inline void quiet(Routine routine, shmem_ctx_t ctx) {
  if (!context(ctx).is_all_mapped()) [[unlikely]]
    return quiet_elsewhere(routine, ctx, {});
  context(ctx).quiet(routine);
}

void pe_quiet(Routine routine, shmem_ctx_t ctx, const int *pes, std::size_t count);

template <class Variable>
runtime::Lock<Variable> lock_at(Routine routine, Variable *variable) {
  return {routine, runtime::default_context(), running(routine).wiring, variable};
}

// `take` returns whether it got the lock.
bool take_lock(Routine routine, auto *variable, auto take) {
  auto lock = lock_at(routine, variable);
  if (!is_checked()) [[likely]]
    return take(lock);
  program::takes_lock(routine, variable, sizeof *variable);
  const bool is_taken = take(lock);
  if (is_taken)
    program::has_taken_lock(lock.home(), variable, sizeof *variable);
  return is_taken;
}

void set_lock(Routine routine, auto *variable) {
  take_lock(routine, variable, [](auto &lock) {
    lock.acquire();
    return true;
  });
}

int test_lock(Routine routine, auto *variable) {
  return take_lock(routine, variable, [](auto &lock) { return lock.try_acquire(); }) ? 0 : 1;
}

void clear_lock(Routine routine, auto *variable) {
  auto lock = lock_at(routine, variable);
  if (is_checked()) [[unlikely]]
    program::clears_lock(routine, lock.home(), variable, sizeof *variable);
  lock.release();
}

// The caches of every processor that Weft runs on are coherent.
inline void cache_hint(Routine, const void * = nullptr) {}

} // namespace weft::api
