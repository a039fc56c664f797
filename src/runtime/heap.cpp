#include "runtime/heap.hpp"

#include "base/shortage.hpp"
#include "base/text.hpp"
#include "collectives/collectives.hpp"

#include <bit>

namespace weft::runtime {
namespace {

constexpr std::size_t guard_gap = 256;

memory::HeapSize least_over_job(Call &world, memory::HeapSize own) {
  return collectives::agree(world, own, [](memory::HeapSize left, memory::HeapSize right) {
    return memory::HeapSize{std::min(left.capacity, right.capacity),
                            std::min(left.reserved, right.reserved)};
  });
}

std::size_t size_for_teams(memory::HeapSize heap) {
  return round_up(heap.capacity / 2 + 1, memory::heap_unit);
}

} // namespace

void report_refusal(Routine routine, std::size_t size, std::string_view reason) {
  if (size == any_size)
    report(routine, "returning NULL: the size overflows; is a count negative, or not set?");
  else if (size > memory::largest_heap)
    report(routine, fmt::format("returning NULL for {}: no heap can be so large; is a count "
                                "negative, or not set?",
                                format_size(size)));
  else
    report(routine, fmt::format("returning NULL for {}: {}", format_size(size), reason));
}

Heap::Heap(Call &&world, const rma::Paths &paths, memory::Segment &segment,
           const Settings &settings)
    : decides_(world.rank() == 0), gap_(settings.check ? guard_gap : 0),
      size_(least_over_job(world, paths.host.own().layout().heap)),
      pages_(paths, segment, size_.reserved - size_for_teams(size_), settings) {}

void *Heap::allocate(Call &&world, std::size_t size, std::size_t alignment, Fill fill) {
  const bool fits = size <= capacity() - used_ && alignment <= memory::heap_alignment;
  const Offset offset = agree_on(world, {size, derive_tag(static_cast<int>(fill), alignment)},
                                 decides_ && fits ? place(size, alignment) : std::nullopt);
  if (alignment > memory::heap_alignment)
    return refuse(world, size, "no alignment above 1 GiB can be had");
  if (!offset)
    return refuse(world, size, why_refused(size));

  const std::size_t stale = fill == Fill::zero ? pages_.used_before(*offset, size) : 0;
  if (const auto refusal = pages_.cover(world, *offset + size)) {
    if (decides_)
      arena_->free(*offset);
    return refuse(world, size, refusal->reason, refusal->pe);
  }
  record(*offset, size);
  if (stale > 0) {
    pages_.zero(*offset, stale);
    collectives::barrier(world); // Or a slow PE's zeroing could erase a fast PE's put.
  }
  pages_.make_huge_if_wanted(*offset, size, used_);
  return pages_.at(*offset);
}

void *Heap::reallocate(Call &&world, void *block, std::size_t size) {
  const std::size_t from = offset_of_block(world.routine(), block);
  const std::size_t old_size = blocks_[from];
  Offset decision;
  if (decides_ && size <= capacity() - used_ + old_size)
    decision = arena_->resize_in_place(from, size + gap_) ? from : place(size, 1);
  const Offset to = agree_on(world, {size, from + 1}, decision);
  if (!to)
    return refuse(world, size, why_refused(size - std::min(size, old_size)));

  if (const auto refusal = pages_.cover(world, *to + size)) {
    if (decides_ && to != from)
      arena_->free(*to);
    return refuse(world, size, refusal->reason, refusal->pe);
  }
  record(*to, size);
  if (to != from) {
    pages_.copy(*to, from, std::min(size, old_size));
    release(from);
    collectives::barrier(world); // Or a slow PE's copy could erase a fast PE's put.
  } else if (size < old_size) {
    idle_.note_freed(pages_.discard_if_large(from + size, old_size - size));
  }
  give_back_idle_pages();
  return pages_.at(*to);
}

void Heap::free(Call &&world, void *block) {
  const std::size_t offset = offset_of_block(world.routine(), block);
  agree_on(world, {0, offset + 1}, std::nullopt);
  release(offset);
  give_back_idle_pages();
}

void Heap::clear() {
  while (!blocks_.empty())
    release(blocks_.begin()->first);
  give_back_idle_pages();
}

MutableBytes Heap::area_for_teams() const {
  const std::size_t size = size_for_teams(size_);
  return {pages_.at(size_.reserved - size), size};
}

// Blocks are whole cache lines, so that a flag in one does not slow the data in another.
Heap::Offset Heap::place(std::size_t size, std::size_t alignment) {
  if (!arena_)
    arena_.emplace(MutableBytes(pages_.at(0), area_for_teams().data()));
  // Passing over an aligned place in quarantine could cost more than a NIC can register.
  while (alignment > memory::heap_unit && !quarantine_.is_empty())
    arena_->free(quarantine_.take_oldest());
  for (;; arena_->free(quarantine_.take_oldest())) {
    const Offset offset = arena_->allocate(
        size + gap_, std::bit_ceil(std::max(alignment, memory::cache_line_size())));
    if (offset || quarantine_.is_empty())
      return offset;
  }
}

// One word, which neighbours exchange fastest, holds the offset in cache lines below a digest of
// the request. Digests that differ merge to zero.
Heap::Offset Heap::agree_on(Call &world, Request request, Offset decision) {
  constexpr std::uint64_t no_offset = memory::largest_segment / shortest_cache_line - 1;
  const std::uint64_t digest = (derive_tag(request.detail, request.size) | 1UL << 63) & ~no_offset;
  const std::uint64_t agreed = collectives::agree(
      world, digest | (decision ? *decision / shortest_cache_line : no_offset),
      [](std::uint64_t a, std::uint64_t b) { return (a ^ b) > no_offset ? 0 : std::min(a, b); });
  if (agreed == 0)
    fail_disagreement(world, request);
  return (agreed & no_offset) == no_offset ? Offset() : (agreed & no_offset) * shortest_cache_line;
}

void Heap::fail_disagreement(Call &world, Request request) {
  struct Range {
    Request least;
    Request most;
  };
  const auto [least,
              most] = collectives::agree(world, Range{request, request}, [](Range a, Range b) {
    return Range{{std::min(a.least.size, b.least.size), std::min(a.least.detail, b.least.detail)},
                 {std::max(a.most.size, b.most.size), std::max(a.most.detail, b.most.detail)}};
  });
  if (least.detail != most.detail)
    fail(world.routine(), "the PEs differ in routine, block or alignment; all must make the same "
                          "allocation calls in the same order");
  fail(world.routine(),
       "the size must be the same on every PE, but it is {} here, and from {} to {} over the job",
       request.size, least.size, most.size);
}

std::optional<Heap::Complaint> Heap::complaint_about(void *block) const {
  using Kind = Complaint::Kind;
  const std::size_t offset = pages_.offset_of(block);
  if (blocks_.contains(offset)) [[likely]]
    return std::nullopt;
  if (offset >= size_.reserved)
    return {{Kind::outside_heap, "is not in the symmetric heap; it must come from shmem_malloc"}};
  if (block >= area_for_teams().data())
    return {{Kind::outside_heap, "is a team's memory, which only shmemx_team_free can free"}};
  for (const auto &[start, size] : blocks_)
    if (offset - start < size)
      return {{Kind::inside_block,
               fmt::format("is not the start of a block, but {} bytes into one", offset - start)}};
  return {{Kind::not_allocated, "is not an allocated block; was it freed already?"}};
}

std::optional<Bytes> Heap::block_before(const void *address) const {
  const std::size_t offset = pages_.offset_of(address);
  std::optional<Bytes> nearest;
  for (const auto &[start, size] : blocks_)
    if (offset < pages_.offset_of(area_for_teams().data()) && start <= offset &&
        (!nearest || pages_.at(start) > nearest->data()))
      nearest = {pages_.at(start), size};
  return nearest;
}

std::size_t Heap::offset_of_block(Routine routine, void *block) const {
  if (const auto complaint = complaint_about(block))
    fail(routine, "{} {}", block, complaint->text);
  return pages_.offset_of(block);
}

void Heap::record(std::size_t offset, std::size_t size) {
  const std::size_t old_size = std::exchange(blocks_[offset], size);
  used_ += size - old_size;
  idle_.note_allocated(size - std::min(size, old_size));
}

void Heap::release(std::size_t offset) {
  const std::size_t size = blocks_.extract(offset).mapped();
  used_ -= size;
  idle_.note_freed(pages_.discard_if_large(offset, size));
  if (!decides_)
    return;
  if (gap_ == 0)
    return arena_->free(offset);
  for (quarantine_.add(offset, size); quarantine_.is_overfull();)
    arena_->free(quarantine_.take_oldest());
}

// No PE can be writing to a gap: it learns of a new block only in an exchange with this one.
void Heap::give_back_idle_pages() {
  if (!idle_.take_if_excessive()) [[likely]]
    return;
  std::vector<std::pair<std::size_t, std::size_t>> in_order(blocks_.begin(), blocks_.end());
  std::ranges::sort(in_order);
  std::size_t gap = 0;
  for (const auto &[start, size] : in_order) {
    pages_.discard(gap, start - gap);
    gap = start + size;
  }
  pages_.discard(gap, pages_.used_before(gap, size_.reserved));
}

// Programs probe for the largest block that they can get, so this speaks only once.
void *Heap::refuse(const Call &world, std::size_t size, std::string_view reason, int speaker) {
  if (!std::exchange(has_refused_, true) && world.rank() == speaker)
    report_refusal(world.routine(), size, reason);
  return nullptr;
}

// The allocator also fails when it cannot map memory for its own records.
std::string Heap::why_refused(std::size_t growth) const {
  const bool is_too_full = growth > capacity() - used_;
  const std::string_view lack = is_too_full ? "" : shortage();
  return fmt::format("the symmetric heap {} ({} of {} in use); raise SHMEM_SYMMETRIC_SIZE{}{}",
                     is_too_full ? "is too full" : "has no gap so large", format_size(used_),
                     format_size(capacity()), lack.empty() ? "" : ", but ", lack);
}

} // namespace weft::runtime
