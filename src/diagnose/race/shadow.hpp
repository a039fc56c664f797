// The histories of all PEs, as one. An access is described to the PE whose memory it touches.
//
// A write's description arrives before the write, so whoever sees the value finds its clock there.
#pragma once

#include "diagnose/race/history.hpp"
#include "diagnose/race/instrumentation.hpp"
#include "diagnose/side_channel.hpp"

namespace weft::diagnose::race {

// Locks of the program's threads, messages and the like carry order as a flag would. Each has a
// key, which stands for a byte that no memory has.
memory::Location location_of(Key key);
// For memory that is not symmetric, by its address on its own PE.
memory::Location private_location(Address address);

struct Note {
  Access access; // Its target is the PE to tell.
  memory::Location location;
  std::size_t block = 1;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;
};

// Any thread or fiber may call anything here.
class Shadow {
public:
  // `on_flag` hears of each small write from another PE, under the messenger's lock.
  Shadow(SideChannel &channel, const memory::Segments &segments, History::OnRace on_race,
         std::function<void(const Access &)> on_flag);

  // With a context, the note goes ahead of its next operation; with none, of the next message.
  void tell(const Note &note, rma::Context *ahead_of = nullptr);

  // Adds to a clock what the releases of some bytes tell. The caller has just read them.
  void learn_releases(WorldPe pe, memory::Location location, std::size_t size, VectorClock &clock);
  void learn_releases(Interval own_addresses, VectorClock &clock);

  void forget_key(Key key);

  History own;

private:
  Address address_of(memory::Location location) const;
  void on_note(Bytes packed);

  SideChannel &channel_;
  const memory::Segments &segments_;
  const std::function<void(const Access &)> on_flag_;
  std::unordered_map<ThreadId, SharedClock> latest_clocks_; // The messenger's lock guards it.
};

} // namespace weft::diagnose::race
