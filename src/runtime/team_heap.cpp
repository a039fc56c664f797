#include "runtime/team_heap.hpp"

#include "base/text.hpp"
#include "collectives/collectives.hpp"
#include "memory/shared_file.hpp"
#include "memory/system_sizes.hpp"
#include "runtime/heap.hpp"

namespace weft::runtime {

TeamHeap::TeamHeap(const rma::Paths &paths, rma::TeamBlocks &blocks, MutableBytes area)
    : paths_(paths), blocks_(blocks), area_(area) {
  memory::SharedFile::own().copy_on_fork(
      {area, paths.host.own().layout().heap_offset + offset_in_heap(area.data())});
}

std::size_t TeamHeap::offset_in_heap(const std::byte *address) const {
  return address - paths_.host.own().heap().data();
}

// Throws if there is no room, or the fabric cannot register it.
std::byte *TeamHeap::place(std::size_t size, std::uint64_t team_tag) {
  const std::lock_guard guard(lock_);
  if (!arena_)
    arena_.emplace(area_);
  // A page is pinned once, so blocks do not share one.
  const bool pins = paths_.fabric && paths_.fabric->pins();
  const std::size_t unit = pins ? memory::page_size() : memory::cache_line_size();
  const auto offset =
      size <= area_.size() ? arena_->allocate(round_up(size, unit), unit) : std::nullopt;
  if (!offset)
    throw Error("this PE has too little of its {} for teams left; raise SHMEM_SYMMETRIC_SIZE",
                format_size(area_.size()));
  memory::SharedFile::own().note_use(area_.subspan(*offset, size));
  Owned owned{team_tag, {}};
  try {
    if (pins)
      owned.window = paths_.fabric->open_window(area_.subspan(*offset, round_up(size, unit)));
  } catch (const Error &) {
    arena_->free(*offset);
    throw;
  }
  return owned_.emplace(&area_[*offset], owned).first->first;
}

void *TeamHeap::allocate(Call &&team, std::size_t size) {
  struct Share {
    std::size_t size;
    std::optional<std::size_t> start = {};
    std::optional<fabric::Window> window = {};
  } own{size};
  // A 16-bit atomic reads its whole word.
  const std::size_t length = round_up(std::min<std::size_t>(size, PTRDIFF_MAX), 4);
  const p2p::Conversation &members = team.conversation();
  std::byte *address = nullptr;
  std::string refusal;
  try {
    address = place(length, members.tag);
    const std::lock_guard guard(lock_);
    own = {size, offset_in_heap(address), owned_[address].window};
  } catch (const Error &error) {
    refusal = error.what();
  }

  const std::vector<Share> shares = collectives::gather_all(team, own);
  if (const auto [least, most] = std::ranges::minmax(shares, {}, &Share::size);
      least.size != most.size)
    fail(team.routine(),
         "the size must be the same on every PE of the team, but it is {} here, and "
         "from {} to {} over the team",
         size, least.size, most.size);
  if (const auto failed =
          std::ranges::find_if_not(shares, [](auto &share) { return share.start.has_value(); });
      failed != shares.end()) {
    const std::lock_guard guard(lock_);
    if (address)
      release(address);
    if (team.rank() == failed - shares.begin() && !std::exchange(has_refused_, true))
      report_refusal(team.routine(), size, refusal);
    return nullptr;
  }

  rma::TeamBlock block{{address, length}, members.team_name, members.members[0]};
  for (int rank = 0; const Share &share : shares) {
    const WorldPe pe = members.members[rank++];
    block.starts[pe] = *share.start;
    if (share.window)
      paths_.fabric->add_block({pe, {memory::heap_segment, *share.start}}, *share.window);
  }
  blocks_.add(std::make_shared<const rma::TeamBlock>(std::move(block)));
  return address;
}

void TeamHeap::free(Call &&team, void *block) {
  auto *address = static_cast<std::byte *>(block);
  std::unique_lock guard(lock_);
  const auto found = owned_.find(address);
  if (found == owned_.end())
    fail(team.routine(), "{} is not a block from shmemx_team_malloc; was it freed already?", block);
  if (found->second.team_tag != team.conversation().tag)
    fail(team.routine(), "the block belongs to {}, not to {}", blocks_.find(block)->team_name,
         team.conversation().team_name);
  guard.unlock();

  // All name the block by its place on the team's first PE.
  const rma::TeamBlocks::Handle own = blocks_.find(block);
  const std::size_t name = own->starts.at(own->first_pe);
  if (collectives::agree(team, name, [](auto a, auto b) { return std::min(a, b); }) != name)
    fail(team.routine(), "the PEs of the team are freeing different blocks");
  guard.lock();
  release(address);
}

void TeamHeap::release(std::byte *block) {
  const auto window = owned_.extract(block).mapped().window;
  if (const rma::TeamBlocks::Handle shared = blocks_.find(block)) {
    blocks_.remove(block);
    if (window) {
      for (const auto &[pe, start] : shared->starts)
        paths_.fabric->remove_block({pe, {memory::heap_segment, start}});
    } else {
      const std::size_t offset = paths_.host.own().layout().heap_offset + offset_in_heap(block);
      memory::SharedFile::own().punch(offset, shared->bytes.size());
    }
  }
  if (window)
    paths_.fabric->close_window({block, window->size});
  arena_->free(block - area_.data());
}

bool TeamHeap::has_block_of(std::uint64_t team_tag) {
  const std::lock_guard guard(lock_);
  return std::ranges::any_of(owned_,
                             [&](auto &block) { return block.second.team_tag == team_tag; });
}

void TeamHeap::clear() {
  const std::lock_guard guard(lock_);
  while (!owned_.empty())
    release(owned_.begin()->first);
}

} // namespace weft::runtime
