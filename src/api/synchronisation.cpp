#include "api/synchronisation.hpp"

namespace weft::api {

void fence_elsewhere(Routine routine, shmem_ctx_t ctx) try {
  if (ctx == SHMEM_CTX_INVALID)
    return;
  const Entry entry(routine, Activity::ordering);
  if (modes.checker) {
    diagnose::ThreadRules::check_owner(routine, context(ctx));
    modes.checker->network.fence(context(ctx), running(routine).wiring.paths.me);
  }
  context(ctx).fence(routine);
  if (modes.races)
    modes.races->fence(context(ctx));
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void quiet_elsewhere(Routine routine, shmem_ctx_t ctx, std::span<const int> pes) try {
  if (ctx == SHMEM_CTX_INVALID)
    return;
  const Entry entry(routine, Activity::ordering);
  if (modes.checker)
    diagnose::ThreadRules::check_owner(routine, context(ctx));
  context(ctx).quiet(routine, pes);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void pe_quiet(Routine routine, shmem_ctx_t ctx, const int *pes, std::size_t count) {
  if (ctx == SHMEM_CTX_INVALID || count == 0)
    return;
  rma::check_not_null(routine, "target_pes", pes);
  for (const int pe : std::span(pes, count))
    context(ctx).check_pe(routine, pe);
  quiet_elsewhere(routine, ctx, {pes, count});
}

} // namespace weft::api
