#include "memory/host_memory.hpp"

#include "memory/executable.hpp"
#include "memory/shared_file.hpp"

#include <algorithm>

namespace weft::memory {

HostMemory::HostMemory(job::Job &job, std::vector<WorldPe> neighbours, std::size_t inbox_size,
                       HeapSize heap)
    : neighbours_(std::move(neighbours)), is_neighbour_(job.size()),
      own_index_(index_of(job.me()).value()), exchange_(std::in_place, job, neighbours_),
      memories_(neighbours_.size()), bases_(job.size()) {
  for (const WorldPe pe : neighbours_)
    is_neighbour_[number(pe)] = true;
  memories_[own_index_] = PeMemory::create(inbox_size, heap);
  std::ranges::transform(own_ranges(), bases_[number(job.me())].begin(), &MutableBytes::data);
}

void HostMemory::attach() {
  auto [files, any_needs_fabric] =
      exchange_->run(SharedFile::own().fd(), globals_layout().sharing == Sharing::through_fabric);
  exchange_.reset();
  unmapped_files_ = std::move(files);
  has_globals_on_fabric_ = any_needs_fabric && neighbours_.size() > 1;
}

void HostMemory::map(WorldPe neighbour) const try {
  const std::size_t index = index_of(neighbour).value();
  const std::lock_guard guard(mapping_);
  const KeptDescriptor file = std::exchange(unmapped_files_[index], {});
  if (file.is_empty()) // Another thread came first.
    return;
  memories_[index] = PeMemory::of_neighbour(file.get());

  // The heap's base goes last, since it vouches for all the rest.
  const Bases bases = memories_[index].bases();
  for (std::uint32_t segment = segment_count; segment-- > heap_segment;)
    std::atomic_ref(bases_[number(neighbour)][segment]).store(bases[segment]);
} catch (const Error &error) {
  fail("shared memory", "cannot reach PE {}: {}", number(neighbour), error.what());
}

std::optional<std::size_t> HostMemory::index_of(WorldPe pe) const {
  const auto found = std::ranges::lower_bound(neighbours_, pe);
  if (found == neighbours_.end() || *found != pe)
    return std::nullopt;
  return found - neighbours_.begin();
}

std::array<MutableBytes, segment_count> HostMemory::own_ranges() const {
  std::array<MutableBytes, segment_count> ranges{own().heap()};
  if (globals_layout().sharing != Sharing::private_to_pe)
    std::ranges::transform(executable().writable, &ranges[globals_segment], &WritableRange::bytes);
  if (const MutableBytes copy = own().relocated_constants(); !copy.empty())
    ranges[relocated_segment] = copy;
  return ranges;
}

std::array<MutableBytes, segment_count> HostMemory::ranges_at(std::size_t index) const {
  std::array<MutableBytes, segment_count> ranges = own_ranges();
  if (index == own_index_)
    return ranges;
  const Bases &bases = bases_of(neighbours_[index]);
  for (std::uint32_t segment = globals_segment; segment < segment_count; ++segment)
    ranges[segment] = {bases[segment], bases[segment] ? ranges[segment].size() : 0};
  ranges[heap_segment] = memories_[index].heap();
  return ranges;
}

} // namespace weft::memory
