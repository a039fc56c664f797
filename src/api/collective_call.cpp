#include "api/collective_call.hpp"

#include "api/common.hpp"
#include "collectives/collectives.hpp"
#include "memory/executable.hpp"
#include "node/copy.hpp"

namespace weft::api {
namespace {

const runtime::Team &member_of(Routine routine, shmem_team_t team) {
  const runtime::Team *found = running(routine).teams.find(routine, team);
  if (!found)
    fail(routine, "team is SHMEM_TEAM_INVALID; only a team's members may call its collectives");
  return *found;
}

// Threads may be in calls on one set at once, if each has its own pSync.
std::uint64_t sync_key(const long *sync) {
  const auto location = runtime::global.segments.locate(sync, 1);
  return location ? std::bit_cast<std::uint64_t>(*location) + 2 : 1;
}

} // namespace

CollectiveCall::CollectiveCall(Routine routine, shmem_team_t team)
    : call_(running(routine).call(routine, member_of(routine, team))) {}

CollectiveCall::CollectiveCall(Routine routine, int start, int log_stride, int size,
                               const long *sync)
    : call_(running(routine).call(
          routine, running(routine).teams.active_set(routine, start, log_stride, size),
          sync_key(sync))) {}

void CollectiveCall::check_range(const char *name, const void *address, std::size_t bytes) const {
  const memory::Segments &segments = runtime::global.segments;
  if (bytes > 0 && !segments.locate(address, bytes) &&
      (!address || bytes > PTRDIFF_MAX || segments.locate(address, 1)))
    comm::fail_not_symmetric(call_.routine(), {name, address}, bytes, segments);
}

Bytes CollectiveCall::readable(const void *source, std::size_t bytes) const {
  check_range("source", source, bytes);
  return {static_cast<const std::byte *>(source), bytes};
}

MutableBytes CollectiveCall::writable(void *dest, std::size_t bytes) const {
  check_range("dest", dest, bytes);
  if (bytes > 0 && !runtime::global.segments.locate(dest, 1) &&
      memory::executable().holds_constant(dest, 1))
    comm::fail_not_symmetric(call_.routine(), {"dest", dest}, bytes, runtime::global.segments);
  return {static_cast<std::byte *>(dest), bytes};
}

void CollectiveCall::sync() { collectives::barrier(call_); }

void CollectiveCall::barrier() {
  runtime::default_context().quiet_for_barrier(call_.routine());
  sync();
}

void CollectiveCall::broadcast(void *dest, const void *source, std::size_t bytes, int root,
                               Root rule) {
  if (root < 0 || root >= call_.size())
    fail(call_.routine(), "PE_root is {}, but the group's PEs count from 0 to {}", root,
         call_.size() - 1);
  const bool is_root = call_.rank() == root;
  const Bytes from = readable(source, is_root ? bytes : 0);
  const MutableBytes into = writable(dest, is_root && rule == Root::keeps_dest ? 0 : bytes);
  collectives::broadcast(call_, into, from, root);
  if (is_root && rule == Root::gets_copy)
    node::copy(dest, from);
}

void CollectiveCall::collect(void *dest, const void *source, std::size_t bytes) {
  const Bytes from = readable(source, bytes);
  const std::vector<std::size_t> offsets = collectives::collect_offsets(call_, bytes);
  collectives::collect(call_, writable(dest, offsets.back()).data(), from, offsets);
}

void CollectiveCall::fcollect(void *dest, const void *source, std::size_t bytes) {
  collectives::fcollect(call_, writable(dest, saturating_product(bytes, call_.size())).data(),
                        readable(source, bytes));
}

void CollectiveCall::alltoall(void *dest, const void *source, std::size_t bytes_per_pe) {
  const std::size_t bytes = saturating_product(bytes_per_pe, call_.size());
  collectives::alltoall(call_, writable(dest, bytes).data(), readable(source, bytes));
}

void CollectiveCall::alltoall_strided(void *dest, const void *source, Strides per_pe) {
  if (per_pe.count == 0)
    return;
  const auto element = static_cast<std::ptrdiff_t>(per_pe.block);
  if (per_pe.dest < element || per_pe.source < element)
    fail(call_.routine(), "the strides are {} and {}, but both must be at least 1",
         per_pe.dest / element, per_pe.source / element);

  Strides all = per_pe;
  all.count = saturating_product(per_pe.count, call_.size());
  const auto extent = [&](std::size_t stride) {
    return std::min<std::size_t>(saturating_product(stride, all.count - 1), PTRDIFF_MAX) + element;
  };
  collectives::alltoall_strided(call_, writable(dest, extent(all.dest)).data(),
                                readable(source, extent(all.source)).data(), all);
}

void CollectiveCall::reduce(void *dest, const void *source, std::size_t count,
                            const comm::Reduction &reduction) {
  const std::size_t bytes = saturating_product(count, reduction.element_size);
  collectives::reduce(call_, writable(dest, bytes).data(), readable(source, bytes), reduction);
}

void CollectiveCall::scan(void *dest, const void *source, std::size_t count,
                          const comm::Reduction &reduction, collectives::Prefix prefix) {
  const std::size_t bytes = saturating_product(count, reduction.element_size);
  collectives::scan(call_, writable(dest, bytes).data(), readable(source, bytes), reduction,
                    prefix);
}

} // namespace weft::api
