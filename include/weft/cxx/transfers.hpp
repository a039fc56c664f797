// Part of <shmem.hpp>: puts, gets, signals and waits.
#ifndef WEFT_CXX_TRANSFERS_HPP
#define WEFT_CXX_TRANSFERS_HPP

#include <weft/cxx/objects.hpp>

namespace shmem {

// The local end is a contiguous range, and the symmetric end points to as many elements.
template <class T, class Range>
WEFT_OVERLOAD void put(T *dest, const Range &source, int pe) {
  shmem_putmem(dest, std::data(source), detail::bytes_of<T>(source), pe);
}

template <class T, class Range>
WEFT_OVERLOAD void put(const context &on, T *dest, const Range &source, int pe) {
  shmem_ctx_putmem(on.get(), dest, std::data(source), detail::bytes_of<T>(source), pe);
}

template <class T, class Range>
WEFT_OVERLOAD void put_notify(T *dest, const Range &source, uint64_t id, int pe) {
  shmemx_putmem_notify(dest, std::data(source), detail::bytes_of<T>(source), id, pe);
}

template <class Range, class T>
WEFT_OVERLOAD void get(Range &&dest, const T *source, int pe) {
  shmem_getmem(std::data(dest), source, detail::bytes_of<T>(dest), pe);
}

template <class Range, class T>
WEFT_OVERLOAD void get(const context &on, Range &&dest, const T *source, int pe) {
  shmem_ctx_getmem(on.get(), std::data(dest), source, detail::bytes_of<T>(dest), pe);
}

template <class T>
WEFT_OVERLOAD void p(T *dest, const detail::same<T> &value, int pe) {
  if constexpr (detail::has_typed_routines<T>)
    shmem_p(dest, value, pe);
  else
    shmem_putmem(dest, &value, detail::size_of<T>, pe);
}

template <class T>
WEFT_OVERLOAD void p(const context &on, T *dest, const detail::same<T> &value, int pe) {
  if constexpr (detail::has_typed_routines<T>)
    shmem_p(on.get(), dest, value, pe);
  else
    shmem_ctx_putmem(on.get(), dest, &value, detail::size_of<T>, pe);
}

template <class T>
WEFT_OVERLOAD T g(const T *source, int pe) {
  if constexpr (detail::has_typed_routines<T>)
    return shmem_g(source, pe);
  else
    return detail::filled<T>([&](void *dest) { shmem_getmem(dest, source, sizeof(T), pe); });
}

template <class T>
WEFT_OVERLOAD T g(const context &on, const T *source, int pe) {
  if constexpr (detail::has_typed_routines<T>)
    return shmem_g(on.get(), source, pe);
  else
    return detail::filled<T>(
        [&](void *dest) { shmem_ctx_getmem(on.get(), dest, source, sizeof(T), pe); });
}

// Where a transfer outlasts its call, its range cannot be a temporary.
template <class T, class Range>
WEFT_OVERLOAD void put_nbi(T *dest, Range &source, int pe) {
  shmem_putmem_nbi(dest, std::data(source), detail::bytes_of<T>(source), pe);
}

template <class T, class Range>
WEFT_OVERLOAD void put_nbi(const context &on, T *dest, Range &source, int pe) {
  shmem_ctx_putmem_nbi(on.get(), dest, std::data(source), detail::bytes_of<T>(source), pe);
}

template <class Range, class T>
WEFT_OVERLOAD void get_nbi(Range &dest, const T *source, int pe) {
  shmem_getmem_nbi(std::data(dest), source, detail::bytes_of<T>(dest), pe);
}

template <class Range, class T>
WEFT_OVERLOAD void get_nbi(const context &on, Range &dest, const T *source, int pe) {
  shmem_ctx_getmem_nbi(on.get(), std::data(dest), source, detail::bytes_of<T>(dest), pe);
}

template <class T, class Range>
WEFT_OVERLOAD request request_put(T *dest, Range &source, int pe) {
  return request(shmemx_request_putmem(dest, std::data(source), detail::bytes_of<T>(source), pe));
}

template <class Range, class T>
WEFT_OVERLOAD request request_get(Range &dest, const T *source, int pe) {
  return request(shmemx_request_getmem(std::data(dest), source, detail::bytes_of<T>(dest), pe));
}

namespace detail {

template <class T, class Local, class Indices, class Pes>
WEFT_OVERLOAD std::size_t indexed_count(const Local &local, const Indices &indices,
                                        const Pes &pes) {
  require(bytes_of<T>(local) == std::size(indices) * sizeof(T) &&
              std::size(pes) == std::size(indices),
          "shmem: an indexed transfer needs as many indices and PEs as elements");
  return std::size(indices);
}

} // namespace detail

// `indices` holds std::size_t, and `pes` int.
template <class Range, class T, class Indices, class Pes>
WEFT_OVERLOAD void gather(Range &&dest, const T *source, const Indices &indices, const Pes &pes) {
  shmemx_gathermem(std::data(dest), source, sizeof(T), std::data(indices), std::data(pes),
                   detail::indexed_count<T>(dest, indices, pes));
}

template <class Range, class T, class Indices, class Pes>
WEFT_OVERLOAD request request_gather(Range &dest, const T *source, const Indices &indices,
                                     const Pes &pes) {
  return request(shmemx_request_gathermem(std::data(dest), source, sizeof(T), std::data(indices),
                                          std::data(pes),
                                          detail::indexed_count<T>(dest, indices, pes)));
}

template <class T, class Range, class Indices, class Pes>
WEFT_OVERLOAD void scatter(T *dest, const Range &source, const Indices &indices, const Pes &pes) {
  shmemx_scattermem(dest, std::data(source), sizeof(T), std::data(indices), std::data(pes),
                    detail::indexed_count<T>(source, indices, pes));
}

template <class T, class Range, class Indices, class Pes>
WEFT_OVERLOAD request request_scatter(T *dest, Range &source, const Indices &indices,
                                      const Pes &pes) {
  return request(shmemx_request_scattermem(dest, std::data(source), sizeof(T), std::data(indices),
                                           std::data(pes),
                                           detail::indexed_count<T>(source, indices, pes)));
}

template <class T, class Range, class Indices, class Pes>
WEFT_OVERLOAD void scatter_add(T *dest, const Range &source, const Indices &indices,
                               const Pes &pes) {
  shmemx_scatter_add(dest, std::data(source), std::data(indices), std::data(pes),
                     detail::indexed_count<T>(source, indices, pes));
}

template <class T, class Range, class Indices, class Pes>
WEFT_OVERLOAD request request_scatter_add(T *dest, Range &source, const Indices &indices,
                                          const Pes &pes) {
  return request(shmemx_request_scatter_add(dest, std::data(source), std::data(indices),
                                            std::data(pes),
                                            detail::indexed_count<T>(source, indices, pes)));
}

enum class signal_op { set = SHMEM_SIGNAL_SET, add = SHMEM_SIGNAL_ADD };

template <class T, class Range>
WEFT_OVERLOAD void put_signal(T *dest, const Range &source, uint64_t *signal, uint64_t value,
                              signal_op op, int pe) {
  shmem_putmem_signal(dest, std::data(source), detail::bytes_of<T>(source), signal, value,
                      static_cast<int>(op), pe);
}

template <class T, class Range>
WEFT_OVERLOAD void put_signal(const context &on, T *dest, const Range &source, uint64_t *signal,
                              uint64_t value, signal_op op, int pe) {
  shmem_ctx_putmem_signal(on.get(), dest, std::data(source), detail::bytes_of<T>(source), signal,
                          value, static_cast<int>(op), pe);
}

WEFT_OVERLOAD void signal_set(uint64_t *signal, uint64_t value, int pe) {
  shmem_signal_set(signal, value, pe);
}
WEFT_OVERLOAD void signal_add(uint64_t *signal, uint64_t value, int pe) {
  shmem_signal_add(signal, value, pe);
}
WEFT_OVERLOAD uint64_t signal_fetch(const uint64_t *signal) { return shmem_signal_fetch(signal); }

template <class T, class Range>
WEFT_OVERLOAD request put_when(T *dest, Range &source, int pe, const uint64_t *trigger,
                               uint64_t threshold) {
  return request(shmemx_putmem_when(dest, std::data(source), detail::bytes_of<T>(source), pe,
                                    trigger, threshold));
}

template <class T, class Range>
WEFT_OVERLOAD request put_signal_when(T *dest, Range &source, uint64_t *signal, uint64_t value,
                                      signal_op op, int pe, const uint64_t *trigger,
                                      uint64_t threshold) {
  return request(shmemx_putmem_signal_when(dest, std::data(source), detail::bytes_of<T>(source),
                                           signal, value, static_cast<int>(op), pe, trigger,
                                           threshold));
}

enum class cmp {
  eq = SHMEM_CMP_EQ,
  ne = SHMEM_CMP_NE,
  gt = SHMEM_CMP_GT,
  ge = SHMEM_CMP_GE,
  lt = SHMEM_CMP_LT,
  le = SHMEM_CMP_LE
};

template <class T>
WEFT_OVERLOAD void wait_until(T *variable, cmp relation, detail::same<T> value) {
  shmem_wait_until(variable, static_cast<int>(relation), value);
}

template <class T>
WEFT_OVERLOAD bool test(T *variable, cmp relation, detail::same<T> value) {
  return shmem_test(variable, static_cast<int>(relation), value) != 0;
}

// Returns the value that it has seen.
WEFT_OVERLOAD uint64_t signal_wait_until(uint64_t *signal, cmp relation, uint64_t value) {
  return shmem_signal_wait_until(signal, static_cast<int>(relation), value);
}

template <class Range>
WEFT_OVERLOAD void wait_until_all(Range &variables, cmp relation, detail::element_of<Range> value) {
  shmem_wait_until_all(std::data(variables), std::size(variables), nullptr,
                       static_cast<int>(relation), value);
}

// Returns the index of one that meets the condition.
template <class Range>
WEFT_OVERLOAD std::size_t wait_until_any(Range &variables, cmp relation,
                                         detail::element_of<Range> value) {
  return shmem_wait_until_any(std::data(variables), std::size(variables), nullptr,
                              static_cast<int>(relation), value);
}

struct notice {
  uint64_t id;
  int pe;
};

WEFT_OVERLOAD notice wait_for_notice() {
  notice drawn;
  shmemx_notify_wait(&drawn.id, &drawn.pe);
  return drawn;
}

} // namespace shmem

#endif
