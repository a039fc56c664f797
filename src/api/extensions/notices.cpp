#include "api/extensions/notices.hpp"

namespace weft::api {
namespace {

void store(p2p::Notice notice, std::uint64_t *id, int *pe) {
  if (is_checked()) [[unlikely]]
    program::has_received(notice.from, derive_tag(am::notice_tag, notice.id));
  if (id)
    *id = notice.id;
  if (pe)
    *pe = number(notice.from);
}

} // namespace

void transfer_and_notify(shmem_ctx_t ctx, Operation op, std::uint64_t id) {
  context(ctx).check_pe(op.routine, op.pe);
  runtime::Runtime &runtime = running(op.routine);
  const WorldPe target = context(ctx).members()[op.pe];
  const bool is_neighbour = runtime.wiring.host.index_of(target).has_value();
  if (!is_neighbour)
    runtime.mailbox.await_credit_for_notice(op.routine, target);
  op.notice = id;
  perform(ctx, op);
  if (is_neighbour)
    runtime.mailbox.notify(op.routine, target, id);
}

void put_bytes_and_notify(void *dest, const void *source, std::size_t bytes, std::uint64_t id,
                          int pe, shmem_ctx_t ctx, Routine routine) {
  std::byte *mapped = shortcut(ctx, dest, bytes, pe);
  if (!mapped || !source) [[unlikely]]
    return transfer_and_notify(ctx, Operation::put(routine, dest, source, bytes, pe), id);
  runtime::Runtime &runtime = running(routine);
  const WorldPe target = context(ctx).members()[pe];
  node::claim_line(mapped);
  runtime.wiring.messenger.prepare_express(target);
  node::copy(mapped, source, bytes);
  runtime.mailbox.notify(routine, target, id);
}

int notify_test(Routine routine, std::uint64_t *id, int *pe) {
  const auto notice = running(routine).mailbox.take_notice();
  notice ? store(*notice, id, pe) : wait_briefly();
  return notice.has_value();
}

void notify_wait(Routine routine, std::uint64_t *id, int *pe) {
  store(running(routine).mailbox.await_notice(routine), id, pe);
}

} // namespace weft::api
