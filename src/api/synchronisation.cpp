#include "api/synchronisation.hpp"

namespace weft::api {

void fence_elsewhere(Routine routine, shmem_ctx_t ctx) try {
  if (ctx == SHMEM_CTX_INVALID)
    return;
  const Entry entry(routine, Activity::ordering);
  is_checked() ? program::fences(routine, context(ctx)) : context(ctx).fence(routine);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void quiet_elsewhere(Routine routine, shmem_ctx_t ctx, std::span<const int> pes) try {
  if (ctx == SHMEM_CTX_INVALID)
    return;
  const Entry entry(routine, Activity::ordering);
  if (is_checked())
    program::quiets(routine, context(ctx));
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
