// Carries packets between endpoints, reliably, and in order only for verbs. Each is held for a
// random time.
#pragma once

#include "base/descriptor.hpp"
#include "model.hpp"

#include <rdma/fi_atomic.h>

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <vector>

namespace strict {

struct Address {
  std::array<char, 8> socket; // The abstract name that the kernel chose.
  std::uint64_t job;          // From the UUID, where the model has one.

  bool operator<(const Address &other) const { return socket < other.socket; }
};

struct Header {
  enum Kind { message, write, read, atomic, reply, landing };

  Kind kind;
  Address from = {};
  std::uint64_t operation = 0; // Zero if no reply is wanted.
  std::size_t offset = 0;      // Of this packet within the operation.
  std::size_t size = 0;
  std::uint64_t address = 0;
  std::uint64_t key = 0;
  fi_op op = FI_SUM;
  fi_datatype type = FI_UINT64;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  Address delayed = {}; // Whose writes a landing is for.
};

struct Packet {
  Header header;
  Bytes payload;
};

class Wire {
public:
  static constexpr std::size_t largest_payload = 32768;

  // A lent payload is read only as the packet leaves.
  enum class Payload { lent, copied };

  explicit Wire(std::uint64_t job);

  const Address &address() const { return address_; }

  // One is ready when a packet has arrived, and the other when one is due to leave.
  std::array<int, 2> descriptors() const { return {socket_.get(), timer_.get()}; }

  void send(const Address &to, Packet packet, Payload payload,
            std::chrono::microseconds delay = {});
  void release_due();

  // The payload lasts until the next call.
  std::optional<Packet> receive();

private:
  using Clock = std::chrono::steady_clock;

  struct Held {
    Packet packet;
    std::vector<std::byte> copy;
  };
  // With a socket of its own, a stopped peer holds up no other.
  struct Peer {
    weft::Descriptor socket;
    std::multimap<Clock::time_point, Held> held;
    Clock::time_point last_due;
  };

  void set_timer(Clock::time_point when);

  weft::Descriptor socket_;
  weft::Descriptor timer_;
  Clock::time_point timer_set_for_{};
  Address address_{};
  std::map<Address, Peer> peers_;
  std::array<std::byte, largest_payload> arrived_;
};

} // namespace strict
