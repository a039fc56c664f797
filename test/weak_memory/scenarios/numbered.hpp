// Messages whose bodies hold their numbers, so that a receiver can tell if one is lost, damaged or
// out of order.
#pragma once

#include "../product.hpp"

namespace weak_memory {

inline constexpr std::size_t one_word = ExpressLine::largest_body;
inline constexpr std::size_t in_ring = 100;

// The messages from one sender to one receiver.
class Numbered {
public:
  template <class TrySend>
  bool try_send(std::size_t size, TrySend send) {
    Buffer body;
    std::memset(body.data(), sent, size);
    const bool is_sent = send(Message{tag, kind, {body.data(), size}});
    sent += is_sent;
    return is_sent;
  }

  void receive(const Message &message) {
    const std::size_t size = message.body.size();
    expect(message.tag == tag && message.kind == kind && size >= one_word, "the header is whole");
    Buffer body;
    Buffer expected;
    copy(body.data(), message.body);
    std::memset(expected.data(), received++, size);
    expect(std::memcmp(body.data(), expected.data(), size) == 0, "bodies come whole and in order");
  }

  int sent = 0;
  int received = 0;

private:
  using Buffer = std::array<std::byte, Inbox::largest_body>;
  static constexpr std::uint64_t tag = 77;
  static constexpr std::uint8_t kind = 5;
};

} // namespace weak_memory
