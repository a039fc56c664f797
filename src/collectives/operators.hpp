// The reduction operators, as kernels for each element type.
#pragma once

#include "comm/transfer.hpp"

#include <type_traits>

namespace weft {

enum class ReduceOp { bit_and, bit_or, bit_xor, max, min, sum, prod };

namespace collectives {

template <ReduceOp Op, class T>
T combine(T left, T right) {
  // Integers wrap around. Signed overflow would be undefined, and narrow types promote to int.
  using Wide = std::conditional_t<std::is_integral_v<T>, unsigned long long, T>;
  if constexpr (Op == ReduceOp::bit_and)
    return left & right;
  else if constexpr (Op == ReduceOp::bit_or)
    return left | right;
  else if constexpr (Op == ReduceOp::bit_xor)
    return left ^ right;
  else if constexpr (Op == ReduceOp::max)
    return left < right ? right : left;
  else if constexpr (Op == ReduceOp::min)
    return right < left ? right : left;
  else if constexpr (Op == ReduceOp::sum)
    return static_cast<T>(static_cast<Wide>(left) + static_cast<Wide>(right));
  else
    return static_cast<T>(static_cast<Wide>(left) * static_cast<Wide>(right));
}

template <class T, ReduceOp Op>
void kernel(void *out, const void *left, const void *right, std::size_t count) {
#pragma omp simd // Each element depends only on its own inputs, even in place.
  for (std::size_t i = 0; i < count; ++i)
    static_cast<T *>(out)[i] =
        combine<Op>(static_cast<const T *>(left)[i], static_cast<const T *>(right)[i]);
}

template <class T, ReduceOp Op>
inline constexpr comm::Reduction reduction{kernel<T, Op>, sizeof(T)};

} // namespace collectives
} // namespace weft
