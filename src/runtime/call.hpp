// This PE's part in one collective call on a team.
#pragma once

#include "collectives/group.hpp"
#include "comm/bad_address.hpp"
#include "comm/post_office.hpp"
#include "runtime/team.hpp"

#include <bit>

namespace weft::runtime {

class Call final : public collectives::Group {
public:
  // Calls on one team with different keys cannot be mistaken for each other.
  Call(Routine routine, comm::PostOffice &post, const collectives::Overrides *overrides,
       const Team &team, std::uint64_t key)
      : Group(team.rank, team.members.size(), team.shape.level, team.shape, overrides),
        post_(post), conversation_{routine, team.members, team.rank, team.tag + 2 * key,
                                   team.name} {}

  Routine routine() const { return conversation_.routine; }
  const comm::Conversation &conversation() const { return conversation_; }

  void exchange(const comm::Send &send, const comm::Receive &receive) override {
    post_.exchange(conversation_, send, receive);
  }

  void exchange_all(const comm::SendToAll &blocks, std::span<const int> ranks) override {
    post_.exchange_all(conversation_, blocks, ranks);
  }

  [[noreturn]] void fail_mismatch(int rank) override {
    comm::fail_mismatch(conversation_, conversation_.members[rank]);
  }

  collectives::BufferName name_of(Bytes buffer) override {
    const comm::Paths &paths = post_.paths();
    const auto location =
        buffer.empty() ? memory::Location{} : paths.segments.locate(buffer.data(), buffer.size());
    if (!location || (location->segment != memory::heap_segment && paths.has_neighbour_on_fabric))
      return collectives::BufferName::unshared;
    return std::bit_cast<collectives::BufferName>(*location);
  }

  std::byte *view(int rank, collectives::BufferName name) override {
    const WorldPe pe = conversation_.members[rank];
    std::byte *mapped = post_.paths().mapping_of(pe, std::bit_cast<memory::Location>(name));
    if (!mapped)
      comm::fail_other_executable(routine(), "a buffer", pe);
    return mapped;
  }

private:
  comm::PostOffice &post_;
  comm::Conversation conversation_;
};

} // namespace weft::runtime
