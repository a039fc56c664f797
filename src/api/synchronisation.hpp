// Ordering, completion and locks.
#pragma once

#include "api/common.hpp"
#include "runtime/lock.hpp"

namespace weft::api {

inline void fence(Routine routine, shmem_ctx_t ctx) {
  if (ctx != SHMEM_CTX_INVALID)
    context(ctx).fence(routine);
}

inline void quiet(Routine routine, shmem_ctx_t ctx) {
  if (ctx != SHMEM_CTX_INVALID)
    context(ctx).quiet(routine);
}

inline void pe_quiet(Routine routine, shmem_ctx_t ctx, const int *pes, std::size_t count) {
  if (ctx == SHMEM_CTX_INVALID || count == 0)
    return;
  comm::check_not_null(routine, "target_pes", pes);
  for (const int pe : std::span(pes, count))
    context(ctx).check_pe(routine, pe);
  context(ctx).quiet(routine);
}

template <class Variable>
runtime::Lock<Variable> lock_at(Routine routine, Variable *variable) {
  return {routine, runtime::default_context(), running(routine).wiring.paths, variable};
}

void set_lock(Routine routine, auto *lock) { lock_at(routine, lock).acquire(); }
void clear_lock(Routine routine, auto *lock) { lock_at(routine, lock).release(); }
int test_lock(Routine routine, auto *lock) { return lock_at(routine, lock).try_acquire() ? 0 : 1; }

// The caches of every processor that Weft runs on are coherent.
inline void cache_hint(Routine, const void * = nullptr) {}

} // namespace weft::api
