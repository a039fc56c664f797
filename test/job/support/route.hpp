// Lets one check serve a whole family of routines: every type, with and without a context.
#pragma once

#include "job.hpp"

#include <span>

namespace job {

// A way to issue an operation.
struct Route {
  const char *name;
  shmem_ctx_t context; // SHMEM_CTX_INVALID chooses the routines that take none.
  bool reversed;       // The context's team numbers the PEs backwards.

  bool has_context() const { return context != SHMEM_CTX_INVALID; }
  int number_of(int world_pe) const { return reversed ? last_pe() - world_pe : world_pe; }
  int next() const { return number_of(next_pe()); }
  void quiet() const { has_context() ? shmem_ctx_quiet(context) : shmem_quiet(); }
  void fence() const { has_context() ? shmem_ctx_fence(context) : shmem_fence(); }
  // When this returns, every PE's operations on the route are complete.
  void complete_everywhere() const {
    quiet();
    shmem_sync_all();
  }
};

inline const Route no_context{"no context", SHMEM_CTX_INVALID, false};

// No context, a context of the world, and a context of another team. Collective.
std::span<const Route> routes();

// Converts to any pointer, so that routines that only move bytes can share a signature.
class Address {
public:
  Address(const void *pointer) : pointer_(const_cast<void *>(pointer)) {}
  template <class T>
  operator T *() const {
    return static_cast<T *>(pointer_);
  }

private:
  void *pointer_;
};

// shmem_NAME and shmem_ctx_NAME as one function, whose first argument is a Route.
#define ROUTED(name) ROUTED_BETWEEN(shmem_##name, shmem_ctx_##name)
#define ROUTED_X(name) ROUTED_BETWEEN(shmemx_##name, shmemx_ctx_##name)
#define ROUTED_BETWEEN(plain, in_context)                                                          \
  [](const Route &route, auto... arguments) {                                                      \
    return route.has_context() ? in_context(route.context, arguments...) : plain(arguments...);    \
  }

} // namespace job
