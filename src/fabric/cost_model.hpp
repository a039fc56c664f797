// What a message costs on a transport, in bytes that could be copied in and out in the same time.
// A faster processor shortens both times, so the ratio depends mostly on the provider.
#pragma once

#include "base/text.hpp"
#include "base/types.hpp"

#include <algorithm>

namespace weft::fabric {

class CostModel {
public:
  // Each provider's messages are sized so that one costs as much as copying its data.
  explicit CostModel(std::size_t largest_message)
      : message_(std::max(largest_message, cheapest_message)) {}

  // A rendezvous saves the copies in and out, but adds the offer, the read's request and the reply.
  std::size_t largest_eager() const { return messages_in_rendezvous * message_; }

  std::string describe() const {
    return fmt::format(
        "a message costs as much as copying {}; a rendezvous adds {}, so pays above {}",
        format_size(message_), messages_in_rendezvous, format_size(largest_eager()));
  }

private:
  static constexpr std::size_t cheapest_message = 16_KiB;
  static constexpr std::size_t messages_in_rendezvous = 3;

  std::size_t message_;
};

} // namespace weft::fabric
