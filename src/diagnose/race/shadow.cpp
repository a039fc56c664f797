#include "diagnose/race/shadow.hpp"

namespace weft::diagnose::race {
namespace {

// To the PE whose memory is accessed.
constexpr am::Kind access_note("access note");
// What do the writes to this word tell its reader?
constexpr am::Kind releases_question("releases question");

constexpr std::uint8_t key_segment = 0xff;
constexpr std::uint8_t private_segment = 0xfe;

// The clock follows it.
struct PackedNote {
  Stamp stamp;
  memory::Location location;
  std::size_t block;
  std::size_t count;
  std::ptrdiff_t stride;
};

struct Bytespan {
  memory::Location location;
  std::size_t size;
};

} // namespace

// Each has a page to itself, so that no two are merged.
memory::Location location_of(Key key) {
  return {key_segment, derive_tag(key, 0) >> 20 << std::countr_zero(page_bytes)};
}

memory::Location private_location(Address address) { return {private_segment, address}; }

Shadow::Shadow(SideChannel &channel, const memory::Segments &segments, History::OnRace on_race,
               std::function<void(const Access &)> on_flag)
    : own(std::move(on_race)), channel_(channel), segments_(segments),
      on_flag_(std::move(on_flag)) {
  channel.listen(access_note, [this](Bytes packed) { on_note(packed); });
  channel.answer(releases_question, [this](Bytes question) {
    const auto [location, size] = take<Bytespan>(question).value();
    VectorClock clock;
    learn_releases(channel_.me(), location, size, clock);
    return packet_of({clock.packed()});
  });
}

Address Shadow::address_of(memory::Location location) const {
  if (location.segment == private_segment)
    return location.offset;
  return location.offset +
         (location.segment == key_segment
              ? Address{1} << 63
              : reinterpret_cast<Address>(segments_[location.segment].range().data()));
}

void Shadow::tell(const Note &note, rma::Context *ahead_of) {
  const auto &[access, location, block, count, stride] = note;
  const WorldPe pe = access.kind.target;
  if (pe == channel_.me())
    return own.add(access, {address_of(location), block, count, stride});
  const Packet packet = packet_of(
      {bytes_of(PackedNote{access, location, block, count, stride}), access.clock->packed()});
  ahead_of ? channel_.send_ahead(*ahead_of, pe, access_note, packet)
           : channel_.send(pe, access_note, packet);
}

void Shadow::on_note(Bytes packed) {
  const auto [stamp, location, block, count, stride] = take<PackedNote>(packed).value();
  SharedClock &clock = latest_clocks_[stamp.kind.thread];
  if (!clock || !clock->is_packed_as(packed))
    clock = std::make_shared<VectorClock>(packed);
  const Access access{stamp, clock};
  own.add(access, {address_of(location), block, count, stride});
  if (stamp.kind.is_release && location.segment != key_segment &&
      (stamp.kind.is_word || stamp.kind.role == Role::atomic))
    on_flag_(access);
}

void Shadow::learn_releases(Interval own_addresses, VectorClock &clock) {
  channel_.catch_up();
  own.learn_releases(own_addresses, clock);
}

void Shadow::learn_releases(WorldPe pe, memory::Location location, std::size_t size,
                            VectorClock &clock) {
  if (pe == channel_.me())
    return learn_releases({address_of(location), address_of(location) + size}, clock);
  clock.join(VectorClock(channel_.ask(pe, releases_question, bytes_of(Bytespan{location, size}))));
}

void Shadow::forget_key(Key key) {
  const Address address = address_of(location_of(key));
  own.forget({address, address + 1});
}

} // namespace weft::diagnose::race
