// Gets, puts and adds of many elements, each with its own PE and index.
#pragma once

#include "api/extensions/atomics.hpp"

namespace weft::api {

struct Indexed {
  enum class Kind { gather, scatter, add, float_add };

  Kind kind;
  Routine routine;
  shmem_ctx_t ctx;
  void *dest;
  const void *source;
  std::size_t size; // Of an element.
  const std::size_t *indices;
  const int *pes;
  std::size_t count;
};

// The first returns as a blocking get or put does.
void transfer_indexed(const Indexed &transfer);
shmemx_request_t request_indexed(const Indexed &transfer);

template <class T>
constexpr Indexed::Kind addition =
    std::is_floating_point_v<T> ? Indexed::Kind::float_add : Indexed::Kind::add;

// `places` stands for indices, pes and nelems.
template <class T, Indexed::Kind Kind>
void indexed(Routine routine, shmem_ctx_t ctx, T *dest, const T *source, auto... places) {
  transfer_indexed({Kind == Indexed::Kind::add ? addition<T> : Kind, routine, ctx, dest, source,
                    sizeof(T), places...});
}

template <class T, Indexed::Kind Kind>
shmemx_request_t indexed_request(Routine routine, shmem_ctx_t ctx, T *dest, const T *source,
                                 auto... places) {
  return request_indexed({Kind == Indexed::Kind::add ? addition<T> : Kind, routine, ctx, dest,
                          source, sizeof(T), places...});
}

// For elements whose size is an argument.
template <class Byte, Indexed::Kind Kind>
void indexed_bytes(auto... arguments) {
  transfer_indexed({Kind, arguments...});
}

template <class Byte, Indexed::Kind Kind>
shmemx_request_t indexed_bytes_request(auto... arguments) {
  return request_indexed({Kind, arguments...});
}

} // namespace weft::api
