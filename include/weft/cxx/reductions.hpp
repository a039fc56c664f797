// Part of <shmem.hpp>: reductions and scans with the program's own type and operator. The operator
// must be associative. Its left operand always comes from the lower PEs.
#ifndef WEFT_CXX_REDUCTIONS_HPP
#define WEFT_CXX_REDUCTIONS_HPP

#include <weft/cxx/values.hpp>

namespace shmem {

// Of two equal operands, these keep the left one.
struct minimum {
  template <class T>
  T operator()(T left, T right) const {
    return right < left ? std::move(right) : std::move(left);
  }
};
struct maximum {
  template <class T>
  T operator()(T left, T right) const {
    return left < right ? std::move(right) : std::move(left);
  }
};

// Makes an operator for vectors or arrays from one for their elements.
template <class Operator>
auto elementwise(Operator combine) {
  return [combine](auto left, auto right) {
    detail::require(left.size() == right.size(), "shmem::elementwise: the lengths differ");
    for (std::size_t index = 0; index < left.size(); ++index)
      left[index] = combine(std::move(left[index]), std::move(right[index]));
    return left;
  };
}

namespace detail {

template <class Operator, class T>
constexpr bool combines = std::is_invocable_r_v<T, Operator &, T, T>;

template <class Operator, class T>
void combine_into(T &left, T &&right, Operator &combine) {
  static_assert(combines<Operator, T>,
                "the operator must take two values, by value or by const reference, and return "
                "one of the same type");
  if constexpr (combines<Operator, T>)
    left = combine(std::move(left), std::move(right));
}

// A few small values are quickest gathered by one collective, and then combined by every PE.
template <class T>
bool are_few(const team &over) {
  constexpr std::size_t most_bytes = 4096;
  return is_plain<T> && sizeof(T) * over.n_pes() <= most_bytes;
}

// Combines the values of the first `count` PEs.
template <class T, class Operator>
T combine_gathered(const team &over, const T &value, Operator &combine, int count) {
  std::vector<T> all = gather_encoded(over, value);
  T result = std::move(all[0]);
  for (int pe = 1; pe < count; ++pe)
    combine_into<Operator, T>(result, std::move(all[pe]), combine);
  return result;
}

// A binomial tree. Its root then broadcasts, so that all PEs get the same bits.
template <class T, class Operator>
T reduce_values(const team &over, T value, Operator &combine) {
  if (are_few<T>(over))
    return combine_gathered(over, value, combine, over.n_pes());
  const team twin = twin_of(over);
  const int me = twin.my_pe();
  for (int step = 1; step < twin.n_pes() && me % step == 0; step *= 2)
    if (me / step % 2 == 1)
      send_encoded(twin, value, me - step, 0);
    else if (me + step < twin.n_pes())
      combine_into(value, recv_encoded<T>(twin, me + step, 0), combine);
  broadcast_encoded(twin, value, 0);
  return value;
}

// Each PE sends its value `step` PEs up. Half of them receive first, so that no chain of blocked
// senders forms.
template <class T>
std::optional<T> shift_up(const team &twin, const T &value, int step) {
  const int me = twin.my_pe();
  const bool receives_first = me / step % 2 == 1;
  std::optional<T> from_below;
  if (receives_first)
    from_below.emplace(recv_encoded<T>(twin, me - step, 0));
  if (me + step < twin.n_pes())
    send_encoded(twin, value, me + step, 0);
  if (!receives_first && me >= step)
    from_below.emplace(recv_encoded<T>(twin, me - step, 0));
  return from_below;
}

// Recursive doubling.
template <class T, class Operator>
T scan_values(const team &twin, T value, Operator &combine) {
  for (int step = 1; step < twin.n_pes(); step *= 2)
    if (std::optional<T> lower = shift_up(twin, value, step)) {
      combine_into(*lower, std::move(value), combine);
      value = std::move(*lower);
    }
  return value;
}

} // namespace detail

template <class T, class Operator>
WEFT_OVERLOAD T reduce(const team &over, T value, Operator combine) {
  const detail::user_call call;
  return detail::reduce_values(over, std::move(value), combine);
}

// The values of the PEs up to this one, combined.
template <class T, class Operator>
WEFT_OVERLOAD T inscan(const team &over, T value, Operator combine) {
  const detail::user_call call;
  if (detail::are_few<T>(over))
    return detail::combine_gathered(over, value, combine, over.my_pe() + 1);
  return detail::scan_values(detail::twin_of(over), std::move(value), combine);
}

// The first PE's `start`, and then the values of the PEs before this one, combined.
template <class T, class Operator>
WEFT_OVERLOAD T exscan(const team &over, const T &value, Operator combine,
                       detail::same<T> start = T()) {
  const detail::user_call call;
  const team twin = detail::twin_of(over);
  return detail::scan_values(twin, detail::shift_up(twin, value, 1).value_or(std::move(start)),
                             combine);
}

} // namespace shmem

#endif
