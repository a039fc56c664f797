// How a put of each size travels.
#pragma once

#include "base/size_rules.hpp"
#include "fabric/ofi/traits.hpp"

#include <algorithm>
#include <array>

namespace weft::fabric {

// Each operation in flight has a buffer of this size. As a rule, a message is no larger.
inline constexpr std::size_t bounce_size = 16_KiB;
// With its headers, this just fits two of the 64 KiB pieces in which the kernel passes TCP along.
inline constexpr std::size_t largest_streamed_message = 127_KiB;
// Under BBR, long writes to a socket reach half the bandwidth of a series of writes of this size.
// With other congestion control, the series is a fifth slower.
inline constexpr std::size_t paced_piece = 190_KiB;
inline constexpr std::size_t least_message_limit = 128;

enum class Protocol {
  inject,    // Copied, and sent inside the command.
  bounce,    // Copied, so that the call returns at once.
  zero_copy, // Sent from the caller's memory; a blocking call waits for it.
  fragments, // As zero_copy, in several operations.
};

class ProtocolTable {
public:
  ProtocolTable(std::size_t inject_limit, std::size_t message_limit)
      : rules_{{{"inject", Protocol::inject, std::min({inject_limit, bounce_size, message_limit})},
                {"bounce buffer", Protocol::bounce, std::min(bounce_size, message_limit)},
                // One system call moves less than 2 GiB, and not every provider loops.
                {"zero copy", Protocol::zero_copy, std::min(1_GiB, message_limit)},
                {"fragments", Protocol::fragments, any_size}}} {}

  Protocol choose(std::size_t bytes) const { return choose_by_size(rules_, bytes); }
  std::size_t limit(Protocol protocol) const { return rules_[static_cast<int>(protocol)].up_to; }
  std::size_t largest_message(const ProviderTraits &traits) const {
    return traits.streams_messages ? std::min(largest_streamed_message, limit(Protocol::zero_copy))
                                   : limit(Protocol::bounce);
  }
  const auto &rules() const { return rules_; }

private:
  std::array<SizeRule<Protocol>, 4> rules_;
};

} // namespace weft::fabric
