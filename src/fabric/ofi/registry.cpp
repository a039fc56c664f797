#include "fabric/ofi/registry.hpp"

#include "memory/globals.hpp"
#include "memory/mapping.hpp"

namespace weft::fabric {
namespace {

using memory::heap_segment;

void advise(Bytes range, int advice) {
  const MutableBytes pages = memory::pages_around(range);
  madvise(pages.data(), pages.size(), advice);
}

} // namespace

Registry::Registry(const Domain &domain, fid_ep *endpoint, const SegmentRanges &segments)
    : domain_(domain), endpoint_(endpoint), segments_(segments),
      flush_(expose(bytes_of(flush_word_))) {
  // libibverbs may keep registered pages out of a forked child, which needs these to run at all.
  // Shared globals are never copy-on-write, and the flush word's value does not matter.
  advise(bytes_of(flush_word_), MADV_DOFORK);
  for (std::uint32_t segment = memory::globals_segment; segment < memory::segment_count; ++segment)
    if (!segments[segment].empty()) {
      regions_[segment] = expose(segments[segment]);
      if (memory::globals_layout().is_mapped_in_place(segment))
        advise(segments[segment], MADV_DOFORK);
    }
  if (!domain.pins())
    regions_[heap_segment] = expose(segments[heap_segment]);
}

Registration Registry::expose(Bytes range) const {
  return domain_.register_memory(range, Domain::Use::program, endpoint_);
}

std::uint64_t Registry::address_of(Bytes range) const {
  return domain_.demands(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(range.data()) : 0;
}

Registry::Region Registry::region_of(std::uint32_t segment) const {
  return {address_of(segments_[segment]),
          regions_[segment] ? fi_mr_key(regions_[segment].get()) : 0};
}

std::optional<memory::Location> Registry::locate(Bytes range) const {
  for (std::uint32_t segment = 0; segment < memory::segment_count; ++segment) {
    const Bytes whole = segments_[segment];
    if (encloses(segment == heap_segment ? whole.first(registered_heap()) : whole, range))
      return memory::Location{segment, offset_in(whole, range.data())};
  }
  return std::nullopt;
}

LocalBuffer Registry::first_part_of(Bytes buffer) const {
  const auto location = locate(buffer);
  if (!location)
    return {buffer, fi_mr_desc(team_block_of(buffer))};
  if (const Registration &region = regions_[location->segment])
    return {buffer, fi_mr_desc(region.get())};
  const Chunk &chunk = chunk_at(location->offset);
  return {buffer.first(std::min(buffer.size(), chunk.end - location->offset)),
          fi_mr_desc(chunk.region.get())};
}

std::size_t Registry::registered_heap() const {
  if (!domain_.pins())
    return segments_[heap_segment].size();
  return chunk_count_ == 0 ? 0 : chunks_[chunk_count_ - 1]->end;
}

std::uint64_t Registry::register_heap_to(std::size_t end) {
  if (chunk_count_ == chunks_.size())
    throw Error("the heap has too many registrations");
  const std::size_t begin = registered_heap();
  growing_ = std::make_unique<Chunk>(
      Chunk{begin, end, expose(segments_[heap_segment].subspan(begin, end - begin)), {}});
  return fi_mr_key(growing_->region.get());
}

void Registry::add_chunk(std::vector<std::uint64_t> keys) {
  growing_->keys = std::move(keys);
  chunks_.at(chunk_count_) = std::move(growing_);
  ++chunk_count_;
}

void Registry::drop_chunk() {
  if (!growing_)
    return;
  const Bytes range = segments_[heap_segment].first(growing_->end).subspan(growing_->begin);
  growing_.reset();
  evict(range);
}

const Registry::Chunk &Registry::chunk_at(std::size_t offset) const {
  return **std::ranges::upper_bound(std::span(chunks_).first(chunk_count_), offset, {},
                                    &Chunk::end);
}

// The provider's cache keeps a closed registration, and would give its key to every later one
// inside it. The cache watches for this advice, which leaves a shared mapping's contents alone.
void Registry::evict(Bytes range) const {
  if (encloses(segments_[heap_segment], range))
    advise(range, MADV_DONTNEED);
}

auto Registry::window_around(Bytes range) const -> const Windows::value_type * {
  for (auto next = windows_.upper_bound({range.data(), any_size}); next != windows_.begin();) {
    const auto &[start, size] = (--next)->first;
    if (encloses({start, size}, range))
      return &*next;
    if (offset_in({start, size}, range.data()) >= longest_)
      break;
  }
  return nullptr;
}

// Beyond its chunks, the heap's range holds the teams' blocks.
fid_mr *Registry::team_block_of(Bytes range) const {
  if (!encloses(segments_[heap_segment], range))
    return nullptr;
  const std::lock_guard guard(lock_);
  const auto *block = window_around(range);
  return block ? block->second.region.get() : nullptr;
}

Registry::OpenWindow Registry::make_window(Bytes range) {
  if (const auto *outer = window_around(range)) {
    const auto &[place, open] = *outer;
    const std::uint64_t address = open.window.address + (range.data() - place.first);
    return {{address, open.window.key, range.size(), false}, open.region};
  }
  const auto owner = std::make_shared<Registration>(expose(range));
  return {{address_of(range), fi_mr_key(owner->get()), range.size(), false}, {owner, owner->get()}};
}

Window Registry::open_window(Bytes range) {
  if (const auto location = locate(range))
    return Window::in_segment(*location, range.size());

  const std::lock_guard guard(lock_);
  auto found = windows_.find({range.data(), range.size()});
  if (found == windows_.end())
    found = windows_.emplace(std::pair(range.data(), range.size()), make_window(range)).first;
  longest_ = std::max(longest_, range.size());
  ++found->second.count;
  return found->second.window;
}

void Registry::close_window(Bytes range) {
  const std::lock_guard guard(lock_);
  const auto found = windows_.find({range.data(), range.size()});
  if (found == windows_.end() || --found->second.count > 0)
    return;
  const bool was_last_user = found->second.region.use_count() == 1;
  windows_.erase(found);
  if (was_last_user)
    evict(range);
}

void Registry::close() {
  const std::lock_guard guard(lock_);
  windows_.clear();
  flush_.reset();
  for (Registration &region : regions_)
    region.reset();
  for (const auto &chunk : std::span(chunks_).first(chunk_count_))
    chunk->region.reset();
}

} // namespace weft::fabric
