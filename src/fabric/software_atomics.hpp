// Atomics that the provider lacks, or must not do itself: the target's CPU applies them.
#pragma once

#include "fabric/directory.hpp"

#include <mutex>
#include <unordered_map>

namespace weft::fabric {

struct Network;

class SoftwareAtomics {
public:
  SoftwareAtomics(Network &network, const SegmentRanges &segments);

  void start(WorldPe pe, memory::Location location, const Atomic &atomic, void *fetched,
             Pending &pending);

private:
  struct Awaited {
    void *fetched;
    std::size_t width;
    Pending *pending;
  };

  void on_request(WorldPe from, Bytes message);
  void on_reply(Bytes message);

  Network &network_;
  SegmentRanges segments_;
  std::mutex lock_;
  std::uint64_t next_ticket_ = 0;
  std::unordered_map<std::uint64_t, Awaited> awaited_;
};

} // namespace weft::fabric
