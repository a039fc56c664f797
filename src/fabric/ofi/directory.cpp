#include "fabric/ofi/directory.hpp"

#include "base/random.hpp"

namespace weft::fabric {

Directory::Directory(job::Job &job, std::string key, const Domain &domain, const Endpoint &endpoint,
                     DatagramEndpoint *datagrams, const Registry &registry,
                     job::Lifelines &lifelines)
    : job_(job), key_(std::move(key)), domain_(domain), datagrams_(datagrams), registry_(registry),
      lifelines_(lifelines), entries_(job.size()) {
  own_.token = random_word();
  own_.flush_word = registry.flush_word();
  if (datagrams)
    own_.datagrams = datagrams->name();
  own_.executable = memory::globals_layout().sizes;
  for (std::uint32_t segment = 0; segment < memory::segment_count; ++segment)
    own_.regions[segment] = registry.region_of(segment);

  std::vector<std::byte> published = endpoint.raw().name();
  published.insert(published.begin(), bytes_of(own_).begin(), bytes_of(own_).end());
  job.publish(key_.c_str(), published);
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
  const std::vector<std::byte> published = job_.lookup_bytes(pe, key_.c_str());
  Bytes name = published;
  const auto profile = take<Profile>(name);
  if (!profile)
    throw Error("it runs a different version of Weft");
  lifelines_.watch_host_of(pe);
  return {domain_.insert_address(name),
          datagrams_ ? datagrams_->insert_address(profile->datagrams) : FI_ADDR_NOTAVAIL, *profile};
}

Remote Directory::flush_word_of(WorldPe pe) {
  const Entry &peer = entry(pe);
  return {pe, peer.endpoint, peer.profile.flush_word.address, peer.profile.flush_word.key};
}

Directory::Extent Directory::find(Place place) {
  const auto [pe, location] = place;
  const Entry &peer = entry(pe);
  const Registry::Region &region = peer.profile.regions[location.segment];
  Extent extent{{pe, peer.endpoint, region.address + location.offset, region.key}, any_size};
  if (location.segment != memory::heap_segment || !domain_.pins())
    return extent;

  if (location.offset >= registry_.registered_heap()) [[unlikely]] {
    const std::lock_guard guard(blocks_lock_);
    const auto &[start, window] = *std::prev(blocks_.upper_bound({pe, location.offset + 0}));
    return find(pe, window, location.offset - start.second);
  }
  const Registry::Chunk &chunk = registry_.chunk_at(location.offset);
  extent.start.key = chunk.keys[number(pe)];
  if (!domain_.demands(FI_MR_VIRT_ADDR))
    extent.start.address -= chunk.begin;
  extent.size = chunk.end - location.offset;
  return extent;
}

Directory::Extent Directory::find(WorldPe pe, const Window &window, std::size_t offset) {
  if (window.is_in_segment)
    return find({pe, window.location() + static_cast<std::ptrdiff_t>(offset)});
  return {{pe, entry(pe).endpoint, window.address + offset, window.key}, window.size - offset};
}

void Directory::add_block(Place start, const Window &window) {
  const std::lock_guard guard(blocks_lock_);
  blocks_[{start.pe, start.location.offset + 0}] = window;
}

void Directory::remove_block(Place start) {
  const std::lock_guard guard(blocks_lock_);
  blocks_.erase({start.pe, start.location.offset + 0});
}

} // namespace weft::fabric
