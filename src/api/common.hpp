// What the families of routines share.
#pragma once

#include "diagnose/events.hpp"

namespace weft::api {

using diagnose::Activity;
using diagnose::Entry;
using diagnose::is_checked;
using diagnose::is_observed;
using diagnose::Use;
using rma::Completion;
using rma::Operation;
using runtime::context;
using runtime::running;
namespace program = diagnose::program;

// The element of a routine that has a size in place of a type. It may lie at any address.
template <std::size_t Size>
using Word = std::array<std::byte, Size>;

template <class T>
constexpr std::size_t bytes_in(std::size_t count) {
  return saturating_product(count, sizeof(T));
}

// A stride that overflows becomes one that no range check lets through.
constexpr std::ptrdiff_t stride_in_bytes(std::ptrdiff_t stride, std::size_t element_size) {
  const auto size = static_cast<std::ptrdiff_t>(element_size);
  const std::ptrdiff_t most = PTRDIFF_MAX / std::max<std::ptrdiff_t>(size, 1);
  return std::clamp(stride, -most, most) * size;
}

template <class T>
constexpr Strides strides_in(std::ptrdiff_t dest, std::ptrdiff_t source, std::size_t block,
                             std::size_t count) {
  return {bytes_in<T>(block), count, stride_in_bytes(dest, sizeof(T)),
          stride_in_bytes(source, sizeof(T))};
}

// Where a PE's copy of a symmetric object is mapped here, or null for the slow path.
[[gnu::always_inline]] inline std::byte *shortcut(shmem_ctx_t ctx, const void *address,
                                                  std::size_t bytes, int pe) {
  return context(ctx).shortcut(runtime::global.segments, address, bytes, pe);
}

// The same for what may join a batch: `mapped` is given the address, and `unmapped` the location.
template <bool IsAtomic = false>
[[gnu::always_inline]] inline void route(shmem_ctx_t ctx, const void *address, std::size_t bytes,
                                         int pe, auto... outcomes) {
  context(ctx).route(runtime::global.segments, address, bytes, pe, IsAtomic, outcomes...);
}

// What the slow paths do in place of their work, if is_observed().
[[gnu::always_inline]] inline void observe(shmem_ctx_t ctx, const Operation &op) {
  diagnose::perform(context(ctx), op, __builtin_return_address(0));
}

// For a routine that has an Entry.
inline void perform(shmem_ctx_t ctx, const Operation &op) {
  context(ctx).check_open(op.routine);
  is_observed() ? diagnose::perform_in_call(context(ctx), op) : context(ctx).perform(op);
}

// These two tell checking mode of a buffer that a blocking call uses, and of a collective that no
// PE leaves before all have come.
inline void note_buffer(Routine routine, Use use, Bytes buffer) {
  if (is_checked()) [[unlikely]]
    program::uses(routine, use, buffer);
}
inline void note_meeting(runtime::Call &call) {
  if (is_checked()) [[unlikely]]
    program::meets(call);
}

// A count that arrives signed, as Fortran's and those of some old routines do.
inline std::size_t checked_count(Routine routine, const char *name, int value) {
  if (value < 0) [[unlikely]]
    fail(routine, "{} is {}, but must not be negative", name, +value);
  return value;
}

// What an argument points to.
template <class T>
T &pointee(Routine routine, const char *name, T *pointer) {
  rma::check_not_null(routine, name, pointer);
  return *pointer;
}

} // namespace weft::api
