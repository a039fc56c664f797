// The reduction operators, as kernels for each element type.
#pragma once

#include "p2p/transfer.hpp"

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
[[gnu::always_inline]] inline void combine_all(void *out, const void *left, const void *right,
                                               std::size_t count) {
#pragma omp simd // Each element depends only on its own inputs, even in place.
  for (std::size_t i = 0; i < count; ++i)
    static_cast<T *>(out)[i] =
        combine<Op>(static_cast<const T *>(left)[i], static_cast<const T *>(right)[i]);
}

// Wider vectors, where this processor has them. Not fused multiply-add: that would change the bits.
#if defined(__x86_64__)
#define WEFT_WIDE_VECTORS gnu::target("avx2")
inline bool has_wide_vectors() { return __builtin_cpu_supports("avx2"); }
#else
#define WEFT_WIDE_VECTORS
inline bool has_wide_vectors() { return false; }
#endif

template <class T, ReduceOp Op>
[[WEFT_WIDE_VECTORS]] void combine_wide(void *out, const void *left, const void *right,
                                        std::size_t count) {
  combine_all<T, Op>(out, left, right, count);
}

template <class T, ReduceOp Op>
void kernel(void *out, const void *left, const void *right, std::size_t bytes) {
  if (bytes >= 2 * cache_line && has_wide_vectors())
    combine_wide<T, Op>(out, left, right, bytes / sizeof(T));
  else
    combine_all<T, Op>(out, left, right, bytes / sizeof(T));
}

template <class T, ReduceOp Op>
inline constexpr p2p::Reduction reduction{kernel<T, Op>, sizeof(T)};

} // namespace collectives
} // namespace weft
