// This PE's part in one collective call on a team.
#pragma once

#include "collectives/group.hpp"
#include "runtime/team.hpp"
#include "runtime/wiring.hpp"

#include <bit>

namespace weft::runtime {

class Call final : public collectives::Group {
public:
  // Calls on one team with different keys cannot be mistaken for each other.
  Call(Routine routine, Wiring &wiring, const collectives::Overrides *overrides, const Team &team,
       std::uint64_t key, bool is_blocking)
      : Group(team.rank, team.members.size(), team.shape.level, team.shape, overrides),
        wiring_(wiring), conversation_{routine,   team.members, team.rank, team.tag + 2 * key,
                                       team.name, is_blocking} {}

  Routine routine() const { return conversation_.routine; }
  const p2p::Conversation &conversation() const { return conversation_; }
  void survive_departures() { conversation_.survives_departures = true; }

  void exchange(const p2p::Send &send, const p2p::Receive &receive) override {
    wiring_.exchanger.exchange(conversation_, send, receive);
  }

  void exchange_several(std::span<const p2p::Step> steps) override {
    wiring_.exchanger.exchange_several(conversation_, steps);
  }
  void exchange_all(const p2p::SendToAll &blocks, std::span<const int> ranks) override {
    ranks.empty() ? wiring_.exchanger.exchange_all(conversation_, blocks)
                  : wiring_.exchanger.exchange_all(conversation_, blocks, ranks);
  }

  [[noreturn]] void fail_mismatch(int rank) override {
    p2p::fail_mismatch(conversation_, conversation_.members[rank]);
  }

  collectives::BufferName name_of(Bytes buffer) override {
    const rma::Paths &paths = wiring_.paths;
    const auto location =
        buffer.empty() ? memory::Location{} : paths.segments.locate(buffer.data(), buffer.size());
    if (!location || (location->segment != memory::heap_segment && paths.has_neighbour_on_fabric))
      return collectives::BufferName::unshared;
    return bit_cast<collectives::BufferName>(*location);
  }

  std::byte *view(int rank, collectives::BufferName name) override {
    return wiring_.paths.mapping_named_by(conversation_.members[rank],
                                          bit_cast<memory::Location>(name));
  }

private:
  Wiring &wiring_;
  p2p::Conversation conversation_;
};

} // namespace weft::runtime
