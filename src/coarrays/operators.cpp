#include "coarrays/operators.hpp"

namespace weft::coarrays {
namespace {

constexpr int takes_values = 4; // One of the flags.

// The reductions of OpenSHMEM's types add in 64 bits.
template <ReduceOp Op, class T>
const p2p::Reduction &reduction_of(T) {
  if constexpr (Op == ReduceOp::sum && std::is_same_v<T, Integer16>) {
    static constexpr p2p::Reduction wide_sum{
        [](void *out, const void *left, const void *right, std::size_t bytes) {
          for (std::size_t index = 0; index < bytes / sizeof(T); ++index)
            static_cast<T *>(out)[index] =
                static_cast<const T *>(left)[index] + static_cast<const T *>(right)[index];
        },
        sizeof(T)};
    return wide_sum;
  } else {
    return collectives::reduction<T, Op>;
  }
}

template <class T>
struct ComplexOf;
template <>
struct ComplexOf<float> {
  __extension__ using Type = _Complex float;
};
template <>
struct ComplexOf<double> {
  __extension__ using Type = _Complex double;
};
template <>
struct ComplexOf<long double> {
  __extension__ using Type = _Complex long double;
};
// Such a pair is passed and returned in memory, as a complex number of that size is.
template <class T>
struct ComplexOf {
  using Type = std::array<T, 2>;
};

// Calling a function through a pointer of another type is how it was passed, too.
template <class Signature>
Signature *as(void (*function)()) {
  return reinterpret_cast<Signature *>(function);
}

template <class T>
Operator number_operator(void (*function)(), int flags) {
  return [=](std::byte *left, const std::byte *right) {
    T &a = *reinterpret_cast<T *>(left);
    const T &b = *reinterpret_cast<const T *>(right);
    a = flags & takes_values ? as<T(T, T)>(function)(a, b)
                             : as<T(const T *, const T *)>(function)(&a, &b);
  };
}

// A character function gets its result's address and length first, and its arguments' lengths last.
// Only a single character can be passed by value.
Operator text_operator(Element element, void (*function)(), int flags) {
  if (flags & takes_values && element.size > sizeof(std::uintptr_t))
    throw Error("OPERATION must not take strings of more than 8 bytes by VALUE");
  return [=, result = std::vector<std::byte>(element.size)](std::byte *left,
                                                            const std::byte *right) mutable {
    const auto argument = [&](const std::byte *text) {
      auto word = reinterpret_cast<std::uintptr_t>(text);
      if (flags & takes_values)
        std::memcpy(&(word = 0), text, element.size);
      return word;
    };
    const std::size_t length = element.size / element.kind;
    as<void(std::byte *, std::size_t, std::uintptr_t, std::uintptr_t, std::size_t, std::size_t)>(
        function)(result.data(), length, argument(left), argument(right), length, length);
    std::ranges::copy(result, left);
  };
}

// On x86-64, a structure of more than 16 bytes is returned through a hidden first argument. The
// registers of a smaller one depend on the types of its components, which the compiler does not
// tell.
Operator structure_operator(Element element, void (*function)(), int flags) {
#if defined(__x86_64__)
  constexpr bool has_hidden_argument = true;
#else
  constexpr bool has_hidden_argument = false;
#endif
  if (!has_hidden_argument || element.size <= 16 || flags & takes_values)
    throw Error("a derived type can be reduced only on x86-64, if it has more than 16 bytes and "
                "OPERATION does not take it by VALUE; gfortran does not say how to call others");
  return [=, result = std::vector<std::byte>(element.size)](std::byte *left,
                                                            const std::byte *right) mutable {
    as<void(std::byte *, const std::byte *, const std::byte *)>(function)(result.data(), left,
                                                                          right);
    std::ranges::copy(result, left);
  };
}

} // namespace

const p2p::Reduction &numeric_reduction(Element element, ReduceOp op) {
  const p2p::Reduction *chosen = nullptr;
  const auto choose = [&](auto zero) {
    chosen = op == ReduceOp::sum   ? &reduction_of<ReduceOp::sum>(zero)
             : op == ReduceOp::min ? &reduction_of<ReduceOp::min>(zero)
                                   : &reduction_of<ReduceOp::max>(zero);
  };
  if (element.type == Type::integer)
    with_integer(element.kind, choose);
  else if (element.type == Type::real || element.type == Type::complex)
    with_real(element.kind, choose);
  else
    throw Error("the argument must be an integer, real or complex variable, and no section of "
                "components; copy it to an array first");
  return *chosen;
}

Operator text_extreme(Element element, ReduceOp op) {
  return [=](std::byte *left, const std::byte *right) {
    const auto compare = [&]<class Character>(Character) {
      return std::char_traits<Character>::compare(reinterpret_cast<const Character *>(left),
                                                  reinterpret_cast<const Character *>(right),
                                                  element.size / sizeof(Character));
    };
    const int order = element.kind == 1 ? compare(char{}) : compare(char32_t{});
    if (op == ReduceOp::min ? order > 0 : order < 0)
      std::memcpy(left, right, element.size);
  };
}

Operator programs_operator(Element element, void (*function)(), int flags) {
  Operator chosen;
  const auto choose = [&]<class T>(T) { chosen = number_operator<T>(function, flags); };
  switch (element.type) {
  case Type::integer:
  case Type::logical: with_integer(element.kind, choose); break;
  case Type::real: with_real(element.kind, choose); break;
  case Type::complex:
    with_real(element.kind, [&]<class T>(T) { choose(typename ComplexOf<T>::Type{}); });
    break;
  case Type::character: return text_operator(element, function, flags);
  default: return structure_operator(element, function, flags);
  }
  return chosen;
}

} // namespace weft::coarrays
