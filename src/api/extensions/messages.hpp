// Messages, and puts and gets that leave a notice.
#pragma once

#include "api/common.hpp"

#include <weft/extensions.h>

namespace weft::api {

// Checks of arguments. SHMEMX_ANY_PE gives nothing.
std::optional<WorldPe> sender_named(Routine routine, int pe);
MutableBytes private_buffer(Routine routine, const char *name, const void *buffer,
                            std::size_t size);

void send(Routine routine, const void *source, std::size_t size, int pe);
void recv(Routine routine, void *dest, std::size_t size, int pe, shmemx_status_t *status);
int probe(Routine routine, int pe, shmemx_status_t *status);

void transfer_and_notify(shmem_ctx_t ctx, Operation op, std::uint64_t id);
void put_bytes_and_notify(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
                          std::size_t bytes, std::uint64_t id, int pe);

template <class T>
void put_notify(Routine routine, shmem_ctx_t ctx, void *dest, const void *source, std::size_t count,
                std::uint64_t id, int pe) {
  put_bytes_and_notify(routine, ctx, dest, source, bytes_in<T>(count), id, pe);
}

template <class T>
void get_notify(Routine routine, shmem_ctx_t ctx, void *dest, const void *source, std::size_t count,
                std::uint64_t id, int pe) {
  transfer_and_notify(ctx, Operation::get(routine, dest, source, bytes_in<T>(count), pe), id);
}

int notify_test(Routine routine, std::uint64_t *id, int *pe);
void notify_wait(Routine routine, std::uint64_t *id, int *pe);

} // namespace weft::api
