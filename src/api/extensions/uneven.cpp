#include "api/extensions/uneven.hpp"

#include "api/extensions/messages.hpp"
#include "collectives/collectives.hpp"
#include "memory/huge_pages.hpp"

#include <numeric>

namespace weft::api {
namespace {

using Sizes = std::vector<std::size_t>;

// One PE's side of the call, from its checked sources on.
class Uneven {
public:
  // `address_of` gives the start of a rank's block.
  Uneven(CollectiveCall &call, const char *sizes_name, const std::size_t *sizes, auto address_of)
      : call_(call), group(call.group()), routine(group.routine()) {
    if (is_checked())
      diagnose::check_same_call(group);
    check_array(sizes_name, sizes);
    sources.reserve(group.size());
    for (int rank = 0; rank < group.size(); ++rank) {
      sources.push_back(checked("source", address_of(rank), sizes[rank]));
      if (is_observed() && sizes[rank] > 0)
        Entry::add_bytes(sizes[rank]);
    }
  }
  Uneven(CollectiveCall &call, Outgoing outgoing)
      : Uneven(call, "s_sizes", outgoing.sizes, [&](int rank) {
          rma::check_not_null(call.group().routine(), "s_offsets", outgoing.offsets);
          return at(outgoing.source, outgoing.offsets[rank]);
        }) {}

  static std::byte *at(const void *buffer, std::size_t offset) {
    return buffer ? reinterpret_cast<std::byte *>(reinterpret_cast<std::uintptr_t>(buffer) + offset)
                  : nullptr;
  }
  void check_array(const char *name, const void *array) const {
    private_buffer(routine, name, array, group.size() * sizeof(std::size_t));
  }
  MutableBytes checked(const char *name, const void *address, std::size_t size) const {
    call_.check_range(name, address, size);
    return private_buffer(routine, name, address, size);
  }

  Sizes incoming_sizes() const {
    Sizes outgoing;
    for (const Bytes source : sources)
      outgoing.push_back(source.size());
    return collectives::transpose(group, outgoing);
  }
  void tell_senders(const Sizes &allowed) {
    const Sizes wanted = collectives::transpose(group, allowed);
    for (int rank = 0; rank < group.size(); ++rank)
      sources[rank] = sources[rank].first(wanted[rank]);
  }

  // With no offsets, the blocks lie end to end.
  void move(void *target, const std::size_t *offsets, const Sizes &sizes) const {
    std::vector<MutableBytes> dests;
    for (std::size_t rank = 0, end = 0; rank < sizes.size(); end += sizes[rank++])
      dests.push_back(checked("target", at(target, offsets ? offsets[rank] : end), sizes[rank]));
    if (is_checked())
      program::meets(group, {.dests = dests, .sources = sources});
    collectives::alltoall_uneven(group, dests, sources);
  }

private:
  const CollectiveCall &call_;

public:
  runtime::Call &group;
  const Routine routine;
  std::vector<Bytes> sources;
};

SizeCheck size_check(Routine routine) { return running(routine).wiring.settings.alltoallv_check; }

// All that is known of the room at `target`, without checking.
std::size_t room_at(const void *target) {
  const memory::Segments &segments = runtime::global.segments;
  const auto location = segments.locate(target, 1);
  return location ? segments[location->segment].range().size() - location->offset
         : target ? PTRDIFF_MAX
                  : 0;
}

} // namespace

void alltoall_placed(CollectiveCall &&call, void *target, const std::size_t *offsets,
                     std::size_t *sizes, Outgoing outgoing) {
  Uneven uneven(call, outgoing);
  uneven.check_array("t_offsets", offsets);
  uneven.check_array("t_sizes", sizes);
  runtime::Call &group = uneven.group;
  const SizeCheck check = size_check(uneven.routine);
  if (check == SizeCheck::none && !is_checked()) [[likely]] {
    const std::size_t room = room_at(target);
    std::vector<MutableBytes> rooms;
    rooms.reserve(group.size());
    for (const std::size_t offset : std::span(offsets, group.size()))
      rooms.emplace_back(Uneven::at(target, offset), room - std::min(offset, room));
    uneven.checked("target", rooms[group.rank()].data(), uneven.sources[group.rank()].size());
    return collectives::alltoall_unannounced(group, rooms, uneven.sources, sizes);
  }

  Sizes incoming = uneven.incoming_sizes();
  for (int rank = 0; rank < group.size() && check != SizeCheck::none; ++rank) {
    if (incoming[rank] > sizes[rank] && check == SizeCheck::abort)
      fail(uneven.routine, "PE {} sends {} bytes, but t_sizes[{}] allows only {}",
           number(group.conversation().members[rank]), incoming[rank], rank, sizes[rank]);
    incoming[rank] = std::min(incoming[rank], sizes[rank]);
  }
  if (check == SizeCheck::truncate)
    uneven.tell_senders(incoming);
  uneven.move(target, offsets, incoming);
  std::ranges::copy(incoming, sizes);
}

void alltoall_packed(CollectiveCall &&call, void *target, std::size_t room, std::size_t *size,
                     Outgoing outgoing) {
  Uneven uneven(call, outgoing);
  rma::check_not_null(uneven.routine, "t_size", size);
  Sizes incoming = uneven.incoming_sizes();
  const std::size_t total = std::reduce(incoming.begin(), incoming.end());
  if (size_check(uneven.routine) == SizeCheck::truncate) {
    for (std::size_t left = room; std::size_t & each : incoming)
      left -= each = std::min(each, left);
    uneven.tell_senders(incoming);
  } else if (total > room) {
    fail(uneven.routine, "{} bytes are sent to this PE, but target_len is only {}", total, room);
  }
  uneven.move(target, nullptr, incoming);
  *size = std::min(total, room);
}

void *exchange_blocks(Routine routine, shmem_team_t team, const void *const *sources,
                      const std::size_t *sizes, std::size_t *received_sizes) {
  CollectiveCall call(routine, team);
  rma::check_not_null(routine, "sources", sources);
  const Uneven uneven(call, "sizes", sizes, [&](int rank) { return sources[rank]; });
  uneven.check_array("received_sizes", received_sizes);
  const Sizes incoming = uneven.incoming_sizes();
  const std::size_t total = std::reduce(incoming.begin(), incoming.end());
  void *received = std::malloc(std::max<std::size_t>(total, 1));
  if (!received)
    fail(routine, "there is no memory for the {} bytes that are sent to this PE", total);
  memory::prefer_huge_pages({static_cast<std::byte *>(received), total});
  uneven.move(received, nullptr, incoming);
  std::ranges::copy(incoming, received_sizes);
  return received;
}

} // namespace weft::api
