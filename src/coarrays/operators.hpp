// The operators of the collective subroutines. Each of these throws if it cannot serve a type.
#pragma once

#include "coarrays/element.hpp"
#include "coarrays/image.hpp"
#include "collectives/operators.hpp"

namespace weft::coarrays {

// Sets one element, `left`, to the result.
using Operator = std::function<void(std::byte *left, const std::byte *right)>;

// For numbers. The sum of complex numbers is that of their parts.
const p2p::Reduction &numeric_reduction(Element element, ReduceOp op);
Operator text_extreme(Element element, ReduceOp op);
// `flags` say how the program's function takes its arguments.
Operator programs_operator(Element element, void (*function)(), int flags);

} // namespace weft::coarrays
