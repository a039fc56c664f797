#include "runtime/heap_pages.hpp"

#include "collectives/collectives.hpp"
#include "job/resources.hpp"
#include "memory/huge_pages.hpp"
#include "memory/shared_file.hpp"
#include "node/copy.hpp"

namespace weft::runtime {
namespace {

// Faulting pages back in takes several times as long as writing them, so only large blocks go
// as soon as they are freed.
constexpr std::size_t discard_from = 32_MiB;
constexpr std::size_t zero_by_punching_from = 1_MiB;

// Programs that overrun their last block by a little work elsewhere, and so must here.
constexpr std::size_t segment_step = 64_KiB;
constexpr std::size_t least_registration = 64_MiB;

// Huge pages are committed at once, and a program that allocates more may not mean to touch it all.
std::size_t room_for_huge_pages(const rma::Paths &paths) {
  return job::usable_memory(job::read_group_limits()) / paths.host.neighbours().size() / 2;
}

} // namespace

HeapPages::HeapPages(const rma::Paths &paths, memory::Segment &segment, std::size_t reserved,
                     const Settings &settings)
    : segment_(segment), reserved_(reserved), file_offset_(paths.host.own().layout().heap_offset),
      pinning_(paths.fabric && paths.fabric->pins() ? paths.fabric : nullptr),
      most_on_huge_pages_(!pinning_ && settings.huge_pages ? room_for_huge_pages(paths) : 0) {
  memory::SharedFile::own().copy_on_fork({{at(0), reserved_}, file_offset_});
}

std::optional<HeapPages::Refusal> HeapPages::cover(Call &world, std::size_t end) {
  if (const std::size_t registered = pinning_ ? pinning_->registered_heap() : end;
      end > registered) {
    // Growing by a share of what there is keeps registrations few, but may not fit ulimit -l.
    const std::size_t ample = registered + std::max(least_registration, registered / 4);
    const bool needs_exact = ample <= end || register_up_to(world, ample).has_value();
    if (auto refusal = needs_exact ? register_up_to(world, end) : std::nullopt)
      return refusal;
  }
  segment_.grow_to(std::max(round_up(end, segment_step), segment_.range().size()));
  memory::SharedFile::own().note_use(segment_.range());
  return std::nullopt;
}

std::optional<HeapPages::Refusal> HeapPages::register_up_to(Call &world, std::size_t end) {
  std::optional<std::uint64_t> key;
  std::string reason;
  try {
    key = pinning_->register_heap_to(std::min(round_up(end, memory::heap_unit), reserved_));
  } catch (const Error &error) {
    reason = error.what();
  }

  std::vector<std::uint64_t> keys;
  for (const auto &theirs : collectives::gather_all(world, key)) {
    if (!theirs) {
      pinning_->drop_heap_chunk();
      return Refusal{static_cast<int>(keys.size()), reason};
    }
    keys.push_back(*theirs);
  }
  pinning_->add_heap_chunk(std::move(keys));
  // Or a PE could offer a message from the chunk to one whose posted receive lacks the key.
  collectives::barrier(world);
  return std::nullopt;
}

std::size_t HeapPages::used_before(std::size_t offset, std::size_t size) const {
  return std::clamp(segment_.range().size(), offset, offset + size) - offset;
}

memory::PrivateVector<MutableBytes> HeapPages::touched_in(std::size_t offset,
                                                          std::size_t size) const {
  const memory::SharedFile &file = memory::SharedFile::own();
  if (!file.is_open())
    fail_descriptor_closed();
  return file.touched_in({{at(offset), size}, file_offset_ + offset});
}

void HeapPages::make_huge_if_wanted(std::size_t offset, std::size_t size, std::size_t used) {
  if (used <= most_on_huge_pages_)
    memory::commit_on_huge_pages({at(offset), size});
}

void HeapPages::zero(std::size_t offset, std::size_t size) {
  if (size >= zero_by_punching_from)
    clear_sparsely(offset, size);
  else
    std::fill_n(at(offset), size, std::byte{0});
}

void HeapPages::clear_sparsely(std::size_t offset, std::size_t size) {
  const MutableBytes punched = punch_within(offset, size);
  if (punched.empty() && size >= zero_by_punching_from && !pinning_) {
    // The kernel has refused. Filling the holes too would commit memory.
    for (const MutableBytes run : touched_in(offset, size))
      std::ranges::fill(run, std::byte{0});
    return;
  }
  std::fill(at(offset), punched.data(), std::byte{0});
  std::fill(punched.data() + punched.size(), at(offset + size), std::byte{0});
}

void HeapPages::copy(std::size_t to, std::size_t from, std::size_t size) {
  if (size < zero_by_punching_from || pinning_)
    return node::copy(at(to), {at(from), size});
  std::size_t done = 0;
  for (const Bytes run : touched_in(from, size)) {
    const std::size_t start = run.data() - at(from);
    clear_sparsely(to + done, start - done);
    node::copy(at(to + start), run);
    done = start + run.size();
  }
  clear_sparsely(to + done, size - done);
}

std::size_t HeapPages::discard_if_large(std::size_t offset, std::size_t size) {
  return size - (size >= discard_from ? punch_within(offset, size).size() : 0);
}

// Returns the pages that went. A NIC would go on using pinned ones, so those stay.
MutableBytes HeapPages::punch_within(std::size_t offset, std::size_t size) {
  const std::size_t first = round_up(offset, memory::page_size());
  const std::size_t end = round_down(offset + size, memory::page_size());
  if (pinning_ || end <= first ||
      !memory::SharedFile::own().punch(file_offset_ + first, end - first))
    return {at(offset), 0};
  return {at(first), end - first};
}

} // namespace weft::runtime
