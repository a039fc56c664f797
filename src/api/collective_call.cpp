#include "api/collective_call.hpp"

#include "api/common.hpp"
#include "collectives/collectives.hpp"
#include "memory/executable.hpp"
#include "node/copy.hpp"

namespace weft::api {
namespace {

// Threads may be in calls on one set at once, if each has its own pSync. The offset of a global one
// tells nothing among PEs of several programs.
runtime::Call call_on_set(Routine routine, const runtime::Team &set, const long *sync) {
  const auto location = runtime::global.segments.locate(sync, 1);
  const bool is_symmetric =
      location && (location->segment == memory::heap_segment || set.has_one_executable);
  return running(routine).call(routine, set,
                               is_symmetric ? bit_cast<std::uint64_t>(*location) + 2 : 1);
}

} // namespace

const runtime::Team &member_of(Routine routine, shmem_team_t team) {
  const runtime::Team *found = running(routine).teams.find(routine, team);
  if (!found)
    fail(routine, "team is SHMEM_TEAM_INVALID; only a team's members may call its collectives");
  return *found;
}

CollectiveCall::CollectiveCall(Routine routine, shmem_team_t team)
    : call_(running(routine).call(routine, member_of(routine, team))) {}

CollectiveCall::CollectiveCall(Routine routine, const runtime::Team &team,
                               diagnose::Started *started)
    : call_(running(routine).call_in_background(routine, team)), started_(started) {}

CollectiveCall::CollectiveCall(Routine routine, int start, int log_stride, int size,
                               const long *sync)
    : call_(call_on_set(
          routine, running(routine).teams.active_set(routine, start, log_stride, size), sync)) {
  if (is_checked()) [[unlikely]]
    program::passes_sync_array(routine, sync);
}

template <class... Args>
void CollectiveCall::compare(FormatString<Args...> format, Args &&...arguments) {
  if (is_checked()) [[unlikely]]
    diagnose::check_same_call(call_, fmt::format(format, std::forward<Args>(arguments)...));
}

void CollectiveCall::check_range(const char *name, const void *address, std::size_t bytes) const {
  const memory::Segments &segments = runtime::global.segments;
  if (bytes > 0 && !segments.locate(address, bytes) &&
      (!address || bytes > PTRDIFF_MAX || segments.locate(address, 1)))
    rma::fail_not_symmetric(call_.routine(), {name, address}, bytes, segments);
}

std::pair<MutableBytes, Bytes> CollectiveCall::buffers(void *dest, std::size_t dest_bytes,
                                                       const void *source, std::size_t source_bytes,
                                                       bool in_place,
                                                       const diagnose::Meeting &meeting) {
  const MutableBytes into(static_cast<std::byte *>(dest), dest_bytes);
  const Bytes from(static_cast<const std::byte *>(source), source_bytes);
  if (is_checked()) [[unlikely]]
    program::passes_collective_buffers(call_.routine(), into, from, in_place);
  const memory::Segments &segments = runtime::global.segments;
  if (!segments.locate(dest, dest_bytes) || !segments.locate(source, source_bytes)) [[unlikely]] {
    check_range("dest", dest, dest_bytes);
    if (dest_bytes > 0 && !segments.locate(dest, 1) && memory::executable().holds_constant(dest, 1))
      rma::fail_not_symmetric(call_.routine(), {"dest", dest}, dest_bytes, segments);
    check_range("source", source, source_bytes);
  }
  if (is_observed()) [[unlikely]] {
    Entry::add_bytes(source_bytes);
    if (is_checked())
      program::meets(call_, {into, from, meeting.strides, meeting.is_awaited}, started_);
  }
  return {into, from};
}

void CollectiveCall::sync() {
  if (is_checked()) [[unlikely]]
    program::syncs(call_, started_);
  collectives::barrier(call_);
}

void CollectiveCall::barrier() {
  runtime::default_context().quiet_for_barrier(call_.routine());
  sync();
}

void CollectiveCall::broadcast(void *dest, const void *source, Elements elements, int root,
                               Root rule) {
  compare("nelems {}, PE_root {}", elements.count, root);
  if (root < 0 || root >= call_.size())
    fail(call_.routine(), "PE_root is {}, but the group's PEs count from 0 to {}", root,
         call_.size() - 1);
  const bool is_root = call_.rank() == root;
  const std::size_t bytes = elements.bytes();
  const auto [into, from] = buffers(dest, is_root && rule == Root::keeps_dest ? 0 : bytes, source,
                                    is_root ? bytes : 0, true, {.is_awaited = is_root});
  collectives::broadcast(call_, into, from, root);
  if (is_root && rule == Root::gets_copy)
    node::copy(dest, from);
}

void CollectiveCall::collect(void *dest, const void *source, std::size_t bytes) {
  compare("");
  check_range("source", source, bytes); // Before the other PEs hear of a size that is absurd.
  const std::vector<std::size_t> offsets = collectives::collect_offsets(call_, bytes);
  const auto [into, from] = buffers(dest, offsets.back(), source, bytes, false);
  collectives::collect(call_, into.data(), from, offsets);
}

void CollectiveCall::fcollect(void *dest, const void *source, Elements elements) {
  compare("nelems {}", elements.count);
  const std::size_t bytes = elements.bytes();
  const auto [into, from] =
      buffers(dest, saturating_product(bytes, call_.size()), source, bytes, false);
  collectives::fcollect(call_, into.data(), from);
}

void CollectiveCall::alltoall(void *dest, const void *source, Elements per_pe) {
  compare("nelems {}", per_pe.count);
  const std::size_t bytes = saturating_product(per_pe.bytes(), call_.size());
  const auto [into, from] = buffers(dest, bytes, source, bytes, false);
  collectives::alltoall(call_, into.data(), from);
}

void CollectiveCall::alltoall_strided(void *dest, const void *source, Strides per_pe) {
  const auto element = static_cast<std::ptrdiff_t>(per_pe.block);
  compare("dst {}, sst {}, nelems {}", per_pe.dest / element, per_pe.source / element,
          per_pe.count);
  if (per_pe.count == 0)
    return;
  if (per_pe.dest < element || per_pe.source < element)
    fail(call_.routine(), "the strides are {} and {}, but both must be at least 1",
         per_pe.dest / element, per_pe.source / element);

  Strides all = per_pe;
  all.count = saturating_product(per_pe.count, call_.size());
  const auto extent = [&](std::size_t stride) {
    return std::min<std::size_t>(saturating_product(stride, all.count - 1), PTRDIFF_MAX) + element;
  };
  const auto [into, from] =
      buffers(dest, extent(all.dest), source, extent(all.source), false, {.strides = all});
  collectives::alltoall_strided(call_, into.data(), from.data(), all);
}

void CollectiveCall::reduce(void *dest, const void *source, std::size_t count,
                            const p2p::Reduction &reduction) {
  compare("nreduce {}", count);
  const std::size_t bytes = saturating_product(count, reduction.element_size);
  const auto [into, from] = buffers(dest, bytes, source, bytes, true);
  collectives::reduce(call_, into.data(), from, reduction);
}

void CollectiveCall::reduce_scatter(void *dest, const void *source, std::size_t count,
                                    const p2p::Reduction &reduction) {
  compare("nreduce {}", count);
  const std::size_t bytes = saturating_product(count, reduction.element_size);
  const auto [into, from] =
      buffers(dest, bytes, source, saturating_product(bytes, call_.size()), true);
  collectives::reduce_scatter(call_, into.data(), from, reduction);
}

void CollectiveCall::scan(void *dest, const void *source, std::size_t count,
                          const p2p::Reduction &reduction, collectives::Prefix prefix) {
  compare("nelems {}", count);
  const std::size_t bytes = saturating_product(count, reduction.element_size);
  const auto [into, from] = buffers(dest, bytes, source, bytes, true);
  collectives::scan(call_, into.data(), from, reduction, prefix);
}

} // namespace weft::api
