// Puts and gets that leave a notice.
#pragma once

#include "api/common.hpp"

namespace weft::api {

void transfer_and_notify(shmem_ctx_t ctx, Operation op, std::uint64_t id);
// The arguments are in the entry point's order, so that it need not move them.
void put_bytes_and_notify(void *dest, const void *source, std::size_t bytes, std::uint64_t id,
                          int pe, shmem_ctx_t ctx, Routine routine);

template <class T>
void put_notify(Routine routine, shmem_ctx_t ctx, void *dest, const void *source, std::size_t count,
                std::uint64_t id, int pe) {
  put_bytes_and_notify(dest, source, bytes_in<T>(count), id, pe, ctx, routine);
}

template <class T>
void get_notify(Routine routine, shmem_ctx_t ctx, void *dest, const void *source, std::size_t count,
                std::uint64_t id, int pe) {
  transfer_and_notify(ctx, Operation::get(routine, dest, source, bytes_in<T>(count), pe), id);
}

int notify_test(Routine routine, std::uint64_t *id, int *pe);
void notify_wait(Routine routine, std::uint64_t *id, int *pe);

} // namespace weft::api
