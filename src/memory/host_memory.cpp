#include "memory/host_memory.hpp"

#include "memory/executable.hpp"
#include "memory/shared_file.hpp"

#include <algorithm>

namespace weft::memory {

HostMemory::HostMemory(job::Job &job, std::vector<WorldPe> neighbours, std::size_t mailbox_size,
                       HeapSize heap)
    : neighbours_(std::move(neighbours)), own_index_(index_of(job.me()).value()),
      memories_(neighbours_.size()), bases_(job.size()),
      exchange_(std::in_place, job, neighbours_) {
  memories_[own_index_] = PeMemory::create(mailbox_size, heap);
  std::ranges::transform(own_ranges(), bases_[number(job.me())].begin(), &MutableBytes::data);
}

void HostMemory::attach() {
  exchange_->run(SharedFile::own().fd(), [&](std::size_t index, int fd) {
    if (index == own_index_)
      return;
    memories_[index] = PeMemory::of_neighbour(fd);
    bases_[number(neighbours_[index])] = memories_[index].bases();
  });
  exchange_.reset();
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
  return ranges;
}

} // namespace weft::memory
