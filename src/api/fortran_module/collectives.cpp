#include "api/fortran_module/collectives.hpp"

#include "api/fortran_module/transfers.hpp"
#include "collectives/collectives.hpp"

namespace weft::api::fortran {
namespace {

// Checking mode must hear before the Entry that a packed copy is no mistake of the program's.
int call_collective(Routine routine, shmem_team_t team, const Array &dest, const Array &source,
                    auto action) try {
  if (is_checked() && !(dest.is_contiguous() && source.is_contiguous()))
    program::will_pass_private_buffers();
  const Entry entry(routine, Activity::collective);
  CollectiveCall call(routine, team);
  action(call, static_cast<std::size_t>(call.group().size()));
  return 0;
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void with_packed(const Array &dest, std::size_t dest_bytes, const Array &source,
                 std::size_t source_bytes, auto action) {
  Packed from(source, {source_bytes});
  Packed into(dest, {dest_bytes});
  action(into.data(), from.data());
  into.write_back();
}

} // namespace

int broadcast(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
              const Array &source, std::size_t count, int root) {
  return call_collective(routine, team, dest, source, [&](CollectiveCall &call, std::size_t) {
    const Elements elements{count, width};
    const std::size_t sent = call.group().rank() == root ? elements.bytes() : 0;
    with_packed(dest, elements.bytes(), source, sent, [&](void *into, const void *from) {
      call.broadcast(into, from, elements, root, CollectiveCall::Root::gets_copy);
    });
  });
}

// The size of the result is known only halfway through, and dest must be checked at that point.
int collect(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
            const Array &source, std::size_t count) {
  return call_collective(routine, team, dest, source, [&](CollectiveCall &call, std::size_t) {
    if (is_checked())
      diagnose::check_same_call(call.group(), "");
    const std::size_t bytes = saturating_product(count, width);
    Packed packed_source(source, {bytes});
    const Bytes from(packed_source.data(), bytes);
    call.check_range("source", from.data(), bytes);

    const std::vector<std::size_t> offsets = collectives::collect_offsets(call.group(), bytes);
    Packed packed_dest(dest, {offsets.back()}, Packed::Contents::overwritten);
    const Bytes into(packed_dest.data(), offsets.back());
    call.check_range("dest", into.data(), into.size());

    if (is_observed())
      Entry::add_bytes(bytes);
    if (is_checked()) {
      program::passes_collective_buffers(routine, into, from, false);
      program::meets(call.group(), {into, from}, nullptr);
    }
    collectives::collect(call.group(), packed_dest.data(), from, offsets);
    packed_dest.write_back();
  });
}

int fcollect(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
             const Array &source, std::size_t count) {
  return call_collective(routine, team, dest, source, [&](CollectiveCall &call, std::size_t pes) {
    const Elements each{count, width};
    with_packed(dest, saturating_product(each.bytes(), pes), source, each.bytes(),
                [&](void *into, const void *from) { call.fcollect(into, from, each); });
  });
}

int alltoall(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
             const Array &source, std::size_t count) {
  return call_collective(routine, team, dest, source, [&](CollectiveCall &call, std::size_t pes) {
    const Elements each{count, width};
    const std::size_t bytes = saturating_product(each.bytes(), pes);
    with_packed(dest, bytes, source, bytes,
                [&](void *into, const void *from) { call.alltoall(into, from, each); });
  });
}

int alltoalls(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
              const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
              std::size_t count) {
  return call_collective(routine, team, dest, source, [&](CollectiveCall &call, std::size_t pes) {
    if (width == 0) // Strings may have no characters.
      return;
    const Blocks to = blocks_of(width, 1, saturating_product(count, pes), dest_stride);
    const Blocks from = blocks_of(width, 1, saturating_product(count, pes), source_stride);
    with_packed(dest, to.extent(), source, from.extent(), [&](void *into, const void *sent) {
      call.alltoall_strided(into, sent, {width, count, to.stride, from.stride});
    });
  });
}

int combine(Routine routine, shmem_team_t team, const Array &dest, const Array &source,
            std::size_t count, const p2p::Reduction &reduction,
            std::optional<collectives::Prefix> prefix) {
  return call_collective(routine, team, dest, source, [&](CollectiveCall &call, std::size_t) {
    const std::size_t bytes = saturating_product(count, reduction.element_size);
    with_packed(dest, bytes, source, bytes, [&](void *into, const void *from) {
      prefix ? call.scan(into, from, count, reduction, *prefix)
             : call.reduce(into, from, count, reduction);
    });
  });
}

} // namespace weft::api::fortran
