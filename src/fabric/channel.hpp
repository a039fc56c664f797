// One context's puts, gets and atomics on the fabric, and their order and completion.
#pragma once

#include "fabric/fabric.hpp"

namespace weft::fabric {

// Whether a call returns only when the caller's buffer is its own again, or leaves that to quiet.
enum class Completion { blocking, deferred };

struct Place {
  WorldPe pe;
  memory::Location location;
};

class Channel {
public:
  explicit Channel(Fabric &fabric) : network_(fabric.network()) {}

  void put(Place dest, Bytes source, Completion completion);
  void get(MutableBytes dest, Place source, Completion completion);
  void put_strided(Place dest, const std::byte *source, const Strides &strides);
  void get_strided(std::byte *dest, Place source, const Strides &strides);

  // `fetched` may be null. Then there is nothing to block for.
  void atomic(Place place, const Atomic &atomic, void *fetched, Completion completion);

  // The signal is applied after the data has arrived.
  void put_signal(Place dest, Bytes source, Place signal, const Atomic &update);

  // No provider orders writes against atomics, so a fence waits for what came before it.
  void fence() { drain(updates_); }
  void quiet();

private:
  void write(Place dest, Bytes source, Pending &pending);
  void read(MutableBytes dest, Place source, Pending &pending);
  void admit();
  void drain(const Pending &pending);

  Network &network_;
  Pending updates_;
  Pending reads_;
  std::atomic<int> draining_ = 0;
  std::atomic<unsigned> admitted_ = 0;
};

} // namespace weft::fabric
