// Part of <shmem.hpp>: collectives.
#ifndef WEFT_CXX_COLLECTIVES_HPP
#define WEFT_CXX_COLLECTIVES_HPP

#include <weft/cxx/atomics.hpp>

#include <cstdlib>
#include <numeric>
#include <vector>

namespace shmem {

namespace detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names.
#define WEFT_BY_OPERATOR(name, before, after)                                                      \
  template <op Op, class... Arguments>                                                             \
  WEFT_OVERLOAD auto name(Arguments... arguments) {                                                \
    if constexpr (Op == op::sum)                                                                   \
      return before##sum##after(arguments...);                                                     \
    else if constexpr (Op == op::prod)                                                             \
      return before##prod##after(arguments...);                                                    \
    else if constexpr (Op == op::min)                                                              \
      return before##min##after(arguments...);                                                     \
    else if constexpr (Op == op::max)                                                              \
      return before##max##after(arguments...);                                                     \
    else if constexpr (Op == op::bit_and)                                                          \
      return before## and ##after(arguments...);                                                   \
    else if constexpr (Op == op::bit_or)                                                           \
      return before## or ##after(arguments...);                                                    \
    else                                                                                           \
      return before## xor ##after(arguments...);                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
WEFT_BY_OPERATOR(reduce, shmem_, _reduce)
WEFT_BY_OPERATOR(request_reduce, shmemx_request_, _reduce)
WEFT_BY_OPERATOR(reduce_scatter, shmemx_, _reduce_scatter)
#undef WEFT_BY_OPERATOR

template <class T>
struct span {
  T *data() const { return first; }
  std::size_t size() const { return last - first; }
  bool empty() const { return first == last; }
  T &operator[](std::size_t index) const { return first[index]; }
  T *begin() const { return first; }
  T *end() const { return last; }

  T *first;
  T *last;
};

template <class Range>
constexpr bool is_as_in_c = std::is_array_v<Range>;
template <class T>
inline constexpr bool is_as_in_c<symmetric_array<T>> = true;

// The team of a collective on these buffers. Containers and scalars lie in private memory by their
// nature, so --check is told not to warn of that. On other buffers, the call is just the C one.
template <class... Buffers>
WEFT_OVERLOAD shmem_team_t team_for(const team &over, const Buffers &...) {
  if constexpr (!(is_as_in_c<Buffers> && ...))
    weft_allow_private_buffers();
  return over.get();
}

// Returns the bytes of `source`.
template <class Dest, class Source>
WEFT_OVERLOAD std::size_t fitting(Dest &dest, const Source &source, std::size_t times = 1) {
  require(std::size(dest) >= times * std::size(source), "shmem: dest is too short for source");
  return bytes_of<element_of<Dest>>(source);
}

template <class Dest, class Source>
WEFT_OVERLOAD std::size_t bytes_for_each(const team &over, Dest &dest, const Source &source) {
  const std::size_t pes = over.n_pes();
  require(std::size(source) % pes == 0, "shmem: source must have as many elements for each PE");
  return fitting(dest, source) / pes;
}

} // namespace detail

// `dest` and `source` may be one range. The types are those of the C routine.
template <op Op, class Dest, class Source>
WEFT_OVERLOAD void reduce(const team &over, Dest &&dest, const Source &source) {
  detail::require(std::size(dest) >= std::size(source),
                  "shmem::reduce: dest is shorter than source");
  detail::reduce<Op>(detail::team_for(over, dest, source), std::data(dest), std::data(source),
                     std::size(source));
}

template <op Op, class T>
WEFT_OVERLOAD T reduce(const team &over, T value) {
  detail::reduce<Op>(detail::team_for(over, value), &value, &value, std::size_t{1});
  return value;
}

template <op Op, class Dest, class Source>
WEFT_OVERLOAD request request_reduce(const team &over, Dest &dest, Source &source) {
  detail::fitting(dest, source);
  return request(detail::request_reduce<Op>(detail::team_for(over, dest, source), std::data(dest),
                                            std::data(source), std::size(source)));
}

// `source` has as many elements as `dest` for each PE.
template <op Op, class Dest, class Source>
WEFT_OVERLOAD void reduce_scatter(const team &over, Dest &&dest, const Source &source) {
  detail::require(std::size(source) == std::size(dest) * over.n_pes(),
                  "shmem::reduce_scatter: source must be as long as dest for each PE");
  detail::reduce_scatter<Op>(detail::team_for(over, dest, source), std::data(dest),
                             std::data(source), std::size(dest));
}

template <class Dest, class Source>
WEFT_OVERLOAD void sum_inscan(const team &over, Dest &&dest, const Source &source) {
  detail::fitting(dest, source);
  shmem_sum_inscan(detail::team_for(over, dest, source), std::data(dest), std::data(source),
                   std::size(source));
}

template <class Dest, class Source>
WEFT_OVERLOAD void sum_exscan(const team &over, Dest &&dest, const Source &source) {
  detail::fitting(dest, source);
  shmem_sum_exscan(detail::team_for(over, dest, source), std::data(dest), std::data(source),
                   std::size(source));
}

// In place.
template <class Range>
WEFT_OVERLOAD void broadcast(const team &over, Range &&data, int root) {
  shmem_broadcastmem(detail::team_for(over, data), std::data(data), std::data(data),
                     detail::bytes_in(data), root);
}

template <class Range>
WEFT_OVERLOAD request request_broadcast(const team &over, Range &data, int root) {
  return request(shmemx_request_broadcastmem(detail::team_for(over, data), std::data(data),
                                             std::data(data), detail::bytes_in(data), root));
}

template <class Dest, class Source>
WEFT_OVERLOAD void fcollect(const team &over, Dest &&dest, const Source &source) {
  const std::size_t bytes = detail::fitting(dest, source, over.n_pes());
  shmem_fcollectmem(detail::team_for(over, dest, source), std::data(dest), std::data(source),
                    bytes);
}

// The PEs' sources may differ in length, so `dest` is a pointer, to room for them all.
template <class T, class Source>
WEFT_OVERLOAD void collect(const team &over, T *dest, const Source &source) {
  shmem_collectmem(detail::team_for(over, source), dest, std::data(source),
                   detail::bytes_of<T>(source));
}

template <class Dest, class Source>
WEFT_OVERLOAD void alltoall(const team &over, Dest &&dest, const Source &source) {
  const std::size_t bytes = detail::bytes_for_each(over, dest, source);
  shmem_alltoallmem(detail::team_for(over, dest, source), std::data(dest), std::data(source),
                    bytes);
}

template <class Dest, class Source>
WEFT_OVERLOAD request request_alltoall(const team &over, Dest &dest, Source &source) {
  const std::size_t bytes = detail::bytes_for_each(over, dest, source);
  return request(shmemx_request_alltoallmem(detail::team_for(over, dest, source), std::data(dest),
                                            std::data(source), bytes));
}

// The strides and `count`, for each PE, are in elements.
template <class T>
WEFT_OVERLOAD void alltoalls(const team &over, T *dest, const T *source, std::ptrdiff_t dest_stride,
                             std::ptrdiff_t source_stride, std::size_t count) {
  shmem_alltoalls(over.get(), dest, source, dest_stride, source_stride, count);
}

WEFT_OVERLOAD request request_barrier(const team &over) {
  return request(shmemx_request_barrier(over.get()));
}

// What an exchange has brought: every PE's elements, end to end in the team's order.
template <class T>
class received {
  static_assert(alignof(T) <= alignof(std::max_align_t), "the elements lie in memory from malloc");

public:
  using value_type = T;

  using part = detail::span<T>;

  // Takes over what shmemx_exchange has returned, and the sizes that it has stored.
  received(void *block, std::vector<std::size_t> sizes) : block_(block), ends_(std::move(sizes)) {
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  }

  part from(int pe) const { return {at(pe == 0 ? 0 : ends_.at(pe - 1)), at(ends_.at(pe))}; }
  T *data() const { return at(0); }
  std::size_t size() const { return ends_.empty() ? 0 : ends_.back() / sizeof(T); }
  T &operator[](std::size_t index) const { return data()[index]; }
  T *begin() const { return data(); }
  T *end() const { return data() + size(); }

private:
  static void release(void *block) { std::free(block); }
  T *at(std::size_t bytes) const { return static_cast<T *>(block_.get()) + bytes / sizeof(T); }

  detail::owner<void *, release> block_;
  std::vector<std::size_t> ends_; // In bytes.
};

// `outgoing` has a range for each PE, as a vector of vectors does.
template <class Ranges>
WEFT_OVERLOAD auto exchange(const team &over, const Ranges &outgoing) {
  const std::size_t pes = over.n_pes();
  detail::require(std::size(outgoing) == pes, "shmem::exchange: there must be a range for each PE");
  std::vector<const void *> sources;
  std::vector<std::size_t> sizes;
  for (const auto &range : outgoing) {
    sources.push_back(std::data(range));
    sizes.push_back(detail::bytes_in(range));
  }
  std::vector<std::size_t> received_sizes(pes);
  void *block = shmemx_exchange(over.get(), sources.data(), sizes.data(), received_sizes.data());
  using T = detail::element_of<std::remove_reference_t<decltype(*std::begin(outgoing))>>;
  return received<T>(block, std::move(received_sizes));
}

} // namespace shmem

#endif
