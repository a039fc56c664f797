#include "fabric/directory.hpp"

#include "base/random.hpp"

namespace weft::fabric {
namespace {

constexpr const char *card_key = "weft.fabric";

} // namespace

Directory::Directory(job::Job &job, const Domain &domain, const Endpoint &endpoint,
                     job::Lifelines &lifelines, const SegmentRanges &segments)
    : job_(job), domain_(domain), endpoint_(endpoint), lifelines_(lifelines),
      heap_(segments[memory::heap_segment]), entries_(job.size()) {
  domain.choice().provider().copy(own_.provider.data(), own_.provider.size() - 1);
  own_.card_does_atomics = domain.card_does_atomics();
  own_.token = random_word();
  for (std::uint32_t segment = 0; segment < memory::segment_count; ++segment) {
    const Bytes range = segments[segment];
    const bool is_heap = segment == memory::heap_segment;
    if (!is_heap)
      own_.globals_sizes[segment] = range.size();
    if (domain.demands(FI_MR_VIRT_ADDR))
      own_.regions[segment].address = reinterpret_cast<std::uintptr_t>(range.data());
    if (!range.empty() && !(is_heap && pins()))
      own_.regions[segment].key = fi_mr_key(regions_.emplace_back(expose(range)).get());
  }

  std::vector<std::byte> published = endpoint.name();
  published.insert(published.begin(), bytes_of(own_).begin(), bytes_of(own_).end());
  job.publish(card_key, published);
}

Registration Directory::expose(Bytes range) const {
  return domain_.register_memory(range, FI_REMOTE_READ | FI_REMOTE_WRITE, endpoint_.get());
}

const Directory::Entry &Directory::entry(WorldPe pe) {
  std::atomic<const Entry *> &slot = entries_[number(pe)];
  if (const Entry *known = slot) [[likely]]
    return *known;

  const std::lock_guard guard(fetching_);
  try {
    if (!slot)
      slot = fetched_.emplace_back(std::make_unique<Entry>(fetch(pe))).get();
  } catch (const Error &error) {
    fail("libfabric", "cannot reach PE {}: {}", number(pe), error.what());
  }
  return *slot;
}

Directory::Entry Directory::fetch(WorldPe pe) const {
  const std::vector<std::byte> published = job_.lookup_bytes(pe, card_key);
  Bytes name = published;
  const auto card = take<Card>(name);
  if (!card)
    throw Error("it runs a different version of Weft");
  if (card->provider != own_.provider)
    throw Error("it chose the provider {}, and this PE {}; set SHMEM_OFI_PROVIDER",
                card->provider.data(), own_.provider.data());
  if (card->card_does_atomics != own_.card_does_atomics)
    throw Error("SHMEM_OFI_ATOMICS must be nic on every PE or on none");
  lifelines_.watch_host_of(pe);
  return {domain_.insert_address(name), *card};
}

bool Directory::has_our_globals(WorldPe pe) {
  return entry(pe).card.globals_sizes == own_.globals_sizes;
}

Directory::Extent Directory::find(Place place) {
  const auto [pe, location] = place;
  const Entry &peer = entry(pe);
  const Region &region = peer.card.regions[location.segment];
  Extent extent{{pe, peer.endpoint, region.address + location.offset, region.key}, any_size};

  if (location.segment == memory::heap_segment && pins() && location.offset >= registered_heap())
      [[unlikely]] {
    const std::lock_guard guard(windows_lock_);
    const auto &[start, window] = *std::prev(blocks_.upper_bound({pe, location.offset + 0}));
    const std::size_t offset = location.offset - start.second;
    return {{pe, peer.endpoint, window.address + offset, window.key}, window.size - offset};
  }
  if (location.segment == memory::heap_segment && pins()) {
    const Chunk &chunk = **std::ranges::upper_bound(std::span(chunks_).first(chunk_count_),
                                                    location.offset, {}, &Chunk::end);
    extent.start.key = chunk.keys[number(pe)];
    if (!domain_.demands(FI_MR_VIRT_ADDR))
      extent.start.address -= chunk.begin;
    extent.size = chunk.end - location.offset;
  }
  return extent;
}

std::size_t Directory::registered_heap() const {
  if (!pins())
    return heap_.size();
  return chunk_count_ == 0 ? 0 : chunks_[chunk_count_ - 1]->end;
}

std::uint64_t Directory::register_heap_to(std::size_t end) {
  if (chunk_count_ == chunks_.size())
    throw Error("the heap has too many registrations");
  const std::size_t begin = registered_heap();
  growing_ =
      std::make_unique<Chunk>(Chunk{begin, end, expose(heap_.subspan(begin, end - begin)), {}});
  return fi_mr_key(growing_->region.get());
}

void Directory::add_chunk(std::vector<std::uint64_t> keys) {
  growing_->keys = std::move(keys);
  chunks_.at(chunk_count_) = std::move(growing_);
  ++chunk_count_;
}

Window Directory::open_window(Bytes range) {
  Registration region = expose(range);
  const Window window{
      domain_.demands(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(range.data()) : 0,
      fi_mr_key(region.get()), range.size()};
  const std::lock_guard guard(windows_lock_);
  windows_.emplace(window.key, std::move(region));
  return window;
}

void Directory::close_window(const Window &window) {
  const std::lock_guard guard(windows_lock_);
  windows_.extract(window.key);
}

void Directory::add_block(Place start, const Window &window) {
  const std::lock_guard guard(windows_lock_);
  blocks_[{start.pe, start.location.offset + 0}] = window;
}

void Directory::remove_block(Place start) {
  const std::lock_guard guard(windows_lock_);
  blocks_.erase({start.pe, start.location.offset + 0});
}

void Directory::close() {
  const std::lock_guard guard(windows_lock_);
  windows_.clear();
  regions_.clear();
  for (const auto &chunk : std::span(chunks_).first(chunk_count_))
    chunk->region.reset();
}

} // namespace weft::fabric
