// Part of <shmem.hpp>: atomic operations.
#ifndef WEFT_CXX_ATOMICS_HPP
#define WEFT_CXX_ATOMICS_HPP

#include <weft/cxx/transfers.hpp>

namespace shmem {

// Each has a form with a context, and takes the types that the C routine takes.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_ATOMIC(prefix, name)                                                                  \
  template <class T>                                                                               \
  WEFT_OVERLOAD auto name(T *dest, detail::same<T> value, int pe) {                                \
    return prefix##_##name(dest, value, pe);                                                       \
  }                                                                                                \
  template <class T>                                                                               \
  WEFT_OVERLOAD auto name(const context &on, T *dest, detail::same<T> value, int pe) {             \
    return prefix##_##name(on.get(), dest, value, pe);                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace detail {
// The standard adds integers, and an extension floating-point numbers.
#define WEFT_BOTH(name)                                                                            \
  template <class... Arguments>                                                                    \
  WEFT_OVERLOAD auto either_##name(Arguments... arguments) {                                       \
    if constexpr ((std::is_floating_point_v<Arguments> || ...))                                    \
      return shmemx_##name(arguments...);                                                          \
    else                                                                                           \
      return shmem_##name(arguments...);                                                           \
  }
WEFT_BOTH(atomic_add)
WEFT_BOTH(atomic_fetch_add)
#undef WEFT_BOTH
} // namespace detail

WEFT_ATOMIC(shmem, atomic_set)
WEFT_ATOMIC(shmem, atomic_swap)
WEFT_ATOMIC(detail::either, atomic_add)
WEFT_ATOMIC(detail::either, atomic_fetch_add)
WEFT_ATOMIC(shmem, atomic_and)
WEFT_ATOMIC(shmem, atomic_fetch_and)
WEFT_ATOMIC(shmem, atomic_or)
WEFT_ATOMIC(shmem, atomic_fetch_or)
WEFT_ATOMIC(shmem, atomic_xor)
WEFT_ATOMIC(shmem, atomic_fetch_xor)
WEFT_ATOMIC(shmemx, atomic_min)
WEFT_ATOMIC(shmemx, atomic_fetch_min)
WEFT_ATOMIC(shmemx, atomic_max)
WEFT_ATOMIC(shmemx, atomic_fetch_max)
WEFT_ATOMIC(shmemx, atomic_prod)
WEFT_ATOMIC(shmemx, atomic_fetch_prod)
#undef WEFT_ATOMIC

template <class T>
WEFT_OVERLOAD T atomic_fetch(const T *source, int pe) {
  return shmem_atomic_fetch(source, pe);
}

template <class T>
WEFT_OVERLOAD T atomic_fetch(const context &on, const T *source, int pe) {
  return shmem_atomic_fetch(on.get(), source, pe);
}

template <class T>
WEFT_OVERLOAD T atomic_compare_swap(T *dest, detail::same<T> expected, detail::same<T> value,
                                    int pe) {
  return shmem_atomic_compare_swap(dest, expected, value, pe);
}

template <class T>
WEFT_OVERLOAD T atomic_compare_swap(const context &on, T *dest, detail::same<T> expected,
                                    detail::same<T> value, int pe) {
  return shmem_atomic_compare_swap(on.get(), dest, expected, value, pe);
}

enum class op { sum, prod, min, max, bit_and, bit_or, bit_xor };

namespace detail {

template <op Op>
constexpr int op_constant = static_cast<int>(Op) + SHMEMX_OP_SUM;
static_assert(op_constant<op::max> == SHMEMX_OP_MAX && op_constant<op::bit_xor> == SHMEMX_OP_XOR);

} // namespace detail

template <op Op, class T, class Range>
WEFT_OVERLOAD void accumulate(T *dest, const Range &source, int pe) {
  shmemx_atomic_accumulate(dest, std::data(source), std::size(source), detail::op_constant<Op>, pe);
}

template <op Op, class Fetched, class T, class Range>
WEFT_OVERLOAD void fetch_accumulate(Fetched &&fetch, T *dest, const Range &source, int pe) {
  detail::require(std::size(fetch) >= std::size(source),
                  "shmem::fetch_accumulate: fetch is shorter than source");
  shmemx_atomic_fetch_accumulate(std::data(fetch), dest, std::data(source), std::size(source),
                                 detail::op_constant<Op>, pe);
}

template <op Op, class T>
WEFT_OVERLOAD request atomic_when(T *dest, detail::same<T> value, int pe, const uint64_t *trigger,
                                  uint64_t threshold) {
  return request(shmemx_atomic_when(dest, value, detail::op_constant<Op>, pe, trigger, threshold));
}

} // namespace shmem

#endif
