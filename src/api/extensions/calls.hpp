// Remote calls. Handlers run only within the last four of these, and as the PE ends.
#pragma once

#include "api/common.hpp"

namespace weft::api {

int call_register(Routine routine, shmemx_handler_t handler, void *argument);
void call_deregister(Routine routine, int handler);

// The arguments are in the entry point's order, so that it need not move them.
void call_slowly(int handler, const void *payload, std::size_t size, int pe, Routine routine);

[[gnu::always_inline]] inline void remote_call(Routine routine, int handler, const void *payload,
                                               std::size_t size, int pe) {
  runtime::Runtime *runtime = runtime::global.running;
  // The reach is zero when the library is not initialised, and when calls are being observed.
  if (static_cast<unsigned>(pe) >= runtime::default_context().reach() || !runtime ||
      !runtime->handlers.was_added(handler) || size > fabric::Batch::usual_size ||
      (!payload && size > 0) ||
      !runtime->wiring.calls.try_append(
          WorldPe(pe), handler, {static_cast<const std::byte *>(payload), size})) [[unlikely]]
    call_slowly(handler, payload, size, pe, routine);
}

int call_poll(Routine routine);
void await_reply(Routine routine, const int *has_come, int pe); // For shmem::future.
void call_barrier(Routine routine);

} // namespace weft::api
