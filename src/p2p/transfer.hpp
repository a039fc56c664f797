// The two halves of a message between the members of a collective.
#pragma once

#include "base/types.hpp"

namespace weft::p2p {

// An element-wise operator.
struct Reduction {
  // out[i] = left[i] op right[i]. `out` may be either of the others.
  using Kernel = void (*)(void *out, const void *left, const void *right, std::size_t bytes);

  Kernel kernel;
  std::size_t element_size;

  void operator()(MutableBytes out, const void *left, const void *right) const {
    if (!out.empty())
      kernel(out.data(), left, right, out.size());
  }
};

// PEs are named by their rank in the group. A half with no PE is left out.
inline constexpr int nobody = -1;

struct Send {
  int to = nobody;
  Bytes data = {};
};

struct Receive {
  int from = nobody;
  MutableBytes into = {};
  const Reduction *combine = nullptr; // If given, what arrives is combined with what is there.
  std::size_t *size =
      nullptr; // If given, less than fills `into` may arrive, and this says how much.
};

struct Step {
  Send send;
  Receive receive;
};

// A block from each of some ranks to every other, all in one round.
struct SendToAll {
  std::size_t block;
  const std::byte *source;
  std::size_t source_stride; // 0 to send all the same block.
  std::byte *dest;           // The blocks from the others, in order. The caller's own is skipped.
};

} // namespace weft::p2p
