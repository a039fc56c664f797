// Puts and gets. On one host each is its two range tests and the copy.
#pragma once

#include "api/atomics.hpp"
#include "node/copy.hpp"

namespace weft::api {

// All but a single mapped element is out of line. These take the entry point's arguments in
// their own order, with the name last, so that the fast path needs no stack frame.
template <class T>
[[gnu::noinline]] void put_one_elsewhere(T *dest, T value, int pe, shmem_ctx_t ctx,
                                         Routine routine) {
  if (is_observed()) [[unlikely]]
    return observe(ctx, Operation::put(routine, dest, &value, sizeof value, pe).by_value());
  context(ctx).put(routine, dest, &value, sizeof value, pe, Completion::blocking);
}

template <class T>
[[gnu::noinline]] T get_one_elsewhere(const T *source, int pe, shmem_ctx_t ctx, Routine routine) {
  T value;
  if (is_observed()) [[unlikely]]
    observe(ctx, Operation::get(routine, &value, source, sizeof value, pe).by_value());
  else
    context(ctx).get(routine, &value, source, sizeof value, pe, Completion::blocking);
  node::order_later_loads();
  return value;
}

template <Completion When>
[[gnu::noinline]] void put_range_elsewhere(void *dest, const void *source, std::size_t bytes,
                                           int pe, shmem_ctx_t ctx, Routine routine) {
  if (is_observed()) [[unlikely]]
    return observe(ctx, Operation::put(routine, dest, source, bytes, pe, When));
  context(ctx).put(routine, dest, source, bytes, pe, When);
}

template <Completion When>
[[gnu::noinline]] void get_range_elsewhere(void *dest, const void *source, std::size_t bytes,
                                           int pe, shmem_ctx_t ctx, Routine routine) {
  if (is_observed()) [[unlikely]]
    observe(ctx, Operation::get(routine, dest, source, bytes, pe, When));
  else
    context(ctx).get(routine, dest, source, bytes, pe, When);
  node::order_later_loads();
}

template <Completion When>
[[gnu::noinline]] void put_range(void *dest, const void *source, std::size_t bytes, int pe,
                                 shmem_ctx_t ctx, Routine routine) {
  if (std::byte *mapped = shortcut(ctx, dest, bytes, pe); mapped && source) [[likely]]
    node::copy(mapped, source, bytes);
  else
    put_range_elsewhere<When>(dest, source, bytes, pe, ctx, routine);
}

template <Completion When>
[[gnu::noinline]] void get_range(void *dest, const void *source, std::size_t bytes, int pe,
                                 shmem_ctx_t ctx, Routine routine) {
  const std::byte *mapped = shortcut(ctx, source, bytes, pe);
  if (!mapped || !dest) [[unlikely]]
    return get_range_elsewhere<When>(dest, source, bytes, pe, ctx, routine);
  node::copy(dest, mapped, bytes);
  node::order_later_loads();
}

[[gnu::always_inline]] inline bool try_put(shmem_ctx_t ctx, memory::Location dest, Bytes source,
                                           int pe) {
  return context(ctx).try_batch(dest, pe, [&](rma::Channel &channel, fabric::Place place) {
    return channel.try_put(place, source);
  });
}

// These three are the hot paths between hosts.
template <class T>
[[gnu::noinline]] void put_one_remote(T *dest, T value, int pe, shmem_ctx_t ctx, Routine routine,
                                      memory::Location location) {
  if (!try_put(ctx, location, bytes_of(value), pe))
    put_one_elsewhere(dest, value, pe, ctx, routine);
}

template <std::size_t Size, Completion When>
[[gnu::noinline]] void put_element_remote(void *dest, const void *source, memory::Location location,
                                          int pe, shmem_ctx_t ctx, Routine routine) {
  if (!try_put(ctx, location, {static_cast<const std::byte *>(source), Size}, pe))
    put_range_elsewhere<When>(dest, source, Size, pe, ctx, routine);
}

template <std::size_t Size>
[[gnu::noinline]] void get_element_remote(void *dest, const void *source, memory::Location location,
                                          int pe, shmem_ctx_t ctx, Routine routine) {
  if (!context(ctx).try_batch(location, pe, [&](rma::Channel &channel, fabric::Place place) {
        return channel.try_get({static_cast<std::byte *>(dest), Size}, place);
      }))
    get_range_elsewhere<Completion::deferred>(dest, source, Size, pe, ctx, routine);
}

template <class T>
[[gnu::always_inline]] inline void p(Routine routine, shmem_ctx_t ctx, T *dest, T value, int pe) {
  route(
      ctx, dest, sizeof value, pe,
      [&](std::byte *mapped) { std::memcpy(mapped, &value, sizeof value); },
      [&](memory::Location location) { put_one_remote(dest, value, pe, ctx, routine, location); },
      [&] { put_one_elsewhere(dest, value, pe, ctx, routine); });
}

template <class T>
[[gnu::always_inline]] inline T g(Routine routine, shmem_ctx_t ctx, const T *source, int pe) {
  const std::byte *mapped = shortcut(ctx, source, sizeof(T), pe);
  if (!mapped) [[unlikely]]
    return get_one_elsewhere(source, pe, ctx, routine);
  T value;
  std::memcpy(&value, mapped, sizeof value);
  node::order_later_loads();
  return value;
}

template <class T, Completion When = Completion::blocking>
[[gnu::always_inline]] inline void put(Routine routine, shmem_ctx_t ctx, void *dest,
                                       const void *source, std::size_t count, int pe) {
  const auto otherwise = [&] {
    put_range<When>(dest, source, bytes_in<T>(count), pe, ctx, routine);
  };
  if (count != 1 || !source)
    return otherwise();
  route(
      ctx, dest, sizeof(T), pe, [&](std::byte *mapped) { std::memmove(mapped, source, sizeof(T)); },
      [&](memory::Location location) {
        put_element_remote<sizeof(T), When>(dest, source, location, pe, ctx, routine);
      },
      otherwise);
}

template <class T, Completion When = Completion::blocking>
[[gnu::always_inline]] inline void get(Routine routine, shmem_ctx_t ctx, void *dest,
                                       const void *source, std::size_t count, int pe) {
  const auto otherwise = [&] {
    get_range<When>(dest, source, bytes_in<T>(count), pe, ctx, routine);
  };
  if (count != 1 || !dest)
    return otherwise();
  route(
      ctx, source, sizeof(T), pe,
      [&](const std::byte *mapped) {
        std::memmove(dest, mapped, sizeof(T));
        node::order_later_loads();
      },
      [&](memory::Location location) {
        When == Completion::blocking
            ? otherwise()
            : get_element_remote<sizeof(T)>(dest, source, location, pe, ctx, routine);
      },
      otherwise);
}

template <class T>
[[gnu::always_inline]] inline void put_nbi(auto... arguments) {
  put<T, Completion::deferred>(arguments...);
}

template <class T>
[[gnu::always_inline]] inline void get_nbi(auto... arguments) {
  get<T, Completion::deferred>(arguments...);
}

template <class T>
void ibput(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
           std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride, std::size_t block,
           std::size_t count, int pe) {
  const Strides strides = strides_in<T>(dest_stride, source_stride, block, count);
  if (is_observed()) [[unlikely]]
    return observe(ctx, {Operation::Kind::put, routine, dest, source, strides, pe});
  context(ctx).put_strided(routine, dest, source, strides, pe);
}

template <class T>
void ibget(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
           std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride, std::size_t block,
           std::size_t count, int pe) {
  const Strides strides = strides_in<T>(dest_stride, source_stride, block, count);
  if (is_observed()) [[unlikely]]
    return observe(ctx, {Operation::Kind::get, routine, dest, source, strides, pe});
  context(ctx).get_strided(routine, dest, source, strides, pe);
}

template <class T>
void iput(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
          std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride, std::size_t count, int pe) {
  ibput<T>(routine, ctx, dest, source, dest_stride, source_stride, 1, count, pe);
}

template <class T>
void iget(Routine routine, shmem_ctx_t ctx, void *dest, const void *source,
          std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride, std::size_t count, int pe) {
  ibget<T>(routine, ctx, dest, source, dest_stride, source_stride, 1, count, pe);
}

inline AtomicOp signal_operation(Routine routine, int operation) {
  if (operation != SHMEM_SIGNAL_SET && operation != SHMEM_SIGNAL_ADD) [[unlikely]]
    fail(routine, "sig_op is {}, but must be SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD", +operation);
  return operation == SHMEM_SIGNAL_SET ? AtomicOp::swap : AtomicOp::add;
}

template <class T, Completion When = Completion::blocking>
void put_signal(Routine routine, shmem_ctx_t ctx, void *dest, const void *source, std::size_t count,
                std::uint64_t *signal, std::uint64_t value, int operation, int pe) {
  const AtomicOp op = signal_operation(routine, operation);
  const std::size_t bytes = bytes_in<T>(count);
  std::byte *data = shortcut(ctx, dest, bytes, pe);
  std::byte *flag = atomic_shortcut(ctx, signal, pe);
  if (!data || !flag || !source) [[unlikely]] {
    const Atomic update{op, sizeof value, value};
    if (is_observed())
      return observe(
          ctx, Operation::put(routine, dest, source, bytes, pe, When).with_signal(signal, update));
    return context(ctx).put_signal(routine, dest, source, bytes, signal, update, pe, When);
  }
  node::copy(data, source, bytes);
  node::update(op, flag, value);
}

template <class T>
void put_signal_nbi(auto... arguments) {
  put_signal<T, Completion::deferred>(arguments...);
}

} // namespace weft::api
