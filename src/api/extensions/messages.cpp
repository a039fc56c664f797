#include "api/extensions/messages.hpp"

#include "diagnose/check/checker.hpp"

namespace weft::api {
namespace {

void store(comm::Envelope envelope, shmemx_status_t *status) {
  if (status)
    *status = {number(envelope.from), envelope.size};
}

void store(comm::Notice notice, std::uint64_t *id, int *pe) {
  if (id)
    *id = notice.id;
  if (pe)
    *pe = number(notice.from);
}

} // namespace

std::optional<WorldPe> sender_named(Routine routine, int pe) {
  if (pe == SHMEMX_ANY_PE)
    return std::nullopt;
  runtime::default_context().check_pe(routine, pe);
  return WorldPe(pe);
}

MutableBytes private_buffer(Routine routine, const char *name, const void *buffer,
                            std::size_t size) {
  if (size > 0)
    comm::check_not_null(routine, name, buffer);
  if (size > PTRDIFF_MAX)
    fail(routine, "size is {}, which no buffer can have; was it negative?", size);
  if (modes.checker) [[unlikely]]
    modes.checker->objects.check(routine, {name, buffer}, size);
  return {static_cast<std::byte *>(const_cast<void *>(buffer)), size};
}

void send(Routine routine, const void *source, std::size_t size, int pe) {
  runtime::default_context().check_pe(routine, pe);
  runtime::Runtime &runtime = running(routine);
  runtime.mailbox.send(routine, WorldPe(pe), private_buffer(routine, "source", source, size));
  if (modes.any) [[unlikely]]
    Entry::add_transfer(size, WorldPe(pe),
                        runtime.wiring.host.index_of(WorldPe(pe)) ? comm::Path::shared_memory
                                                                  : comm::Path::native);
}

void recv(Routine routine, void *dest, std::size_t size, int pe, shmemx_status_t *status) {
  comm::Mailbox &mailbox = running(routine).mailbox;
  store(mailbox.receive(routine, sender_named(routine, pe),
                        private_buffer(routine, "dest", dest, size)),
        status);
}

int probe(Routine routine, int pe, shmemx_status_t *status) {
  const auto envelope = running(routine).mailbox.probe(sender_named(routine, pe));
  envelope ? store(*envelope, status) : wait_briefly();
  return envelope.has_value();
}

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
  runtime.wiring.engine.messenger.prepare_express(target);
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
