// Turns a PE and a symmetric location into an endpoint, an address and a key.
// A PE's entry is fetched from the launcher when it is first needed.
#pragma once

#include "fabric/endpoint.hpp"
#include "fabric/place.hpp"
#include "job/job.hpp"
#include "job/lifelines.hpp"

#include <map>
#include <mutex>

namespace weft::fabric {

class Directory {
public:
  // Registers this PE's segments and publishes how to reach them.
  Directory(job::Job &job, const Domain &domain, const Endpoint &endpoint,
            job::Lifelines &lifelines, const SegmentRanges &segments);

  struct Extent {
    Remote start;
    std::size_t size; // One operation may not reach further.
  };
  Extent find(Place place);
  Remote endpoint_of(WorldPe pe) { return {pe, entry(pe).endpoint}; }

  // A message must bear its receiver's token.
  std::uint64_t own_token() const { return own_.token; }
  std::uint64_t token_of(WorldPe pe) { return entry(pe).card.token; }

  bool has_our_globals(WorldPe pe);

  // Where registering pins pages, the heap is registered in chunks as it grows. Every PE registers
  // the same chunk, and then all add it with everyone's keys, or all drop it.
  bool pins() const { return domain_.demands(FI_MR_ALLOCATED); }
  std::size_t registered_heap() const;
  std::uint64_t register_heap_to(std::size_t end);
  void add_chunk(std::vector<std::uint64_t> keys);
  void drop_chunk() { growing_.reset(); }

  // Registers a range of this PE's by itself. It throws if the provider refuses.
  Window open_window(Bytes range);
  void close_window(const Window &window);

  // Where registering pins pages, a place beyond the chunks is in one of these windows.
  void add_block(Place start, const Window &window);
  void remove_block(Place start);

  void close();

private:
  struct Region {
    std::uint64_t address;
    std::uint64_t key;
  };
  struct Card { // The endpoint's name follows it.
    std::array<char, 32> provider;
    std::uint64_t token;
    bool card_does_atomics;
    std::array<std::size_t, memory::segment_count> globals_sizes;
    std::array<Region, memory::segment_count> regions;
  };
  struct Entry {
    fi_addr_t endpoint;
    Card card;
  };
  struct Chunk {
    std::size_t begin;
    std::size_t end;
    Registration region;
    std::vector<std::uint64_t> keys; // By PE.
  };

  const Entry &entry(WorldPe pe);
  Entry fetch(WorldPe pe) const;
  Registration expose(Bytes range) const;

  const job::Job &job_;
  const Domain &domain_;
  const Endpoint &endpoint_;
  job::Lifelines &lifelines_;
  MutableBytes heap_;
  Card own_{};
  std::vector<Registration> regions_;

  std::mutex fetching_;
  std::vector<std::unique_ptr<Entry>> fetched_;
  std::vector<std::atomic<const Entry *>> entries_;

  // Other threads read the first `chunk_count_` while one more is added.
  std::array<std::unique_ptr<Chunk>, 96> chunks_;
  std::atomic<std::size_t> chunk_count_ = 0;
  std::unique_ptr<Chunk> growing_;

  std::mutex windows_lock_;
  std::multimap<std::uint64_t, Registration> windows_; // By key, which a provider may give twice.
  std::map<std::pair<WorldPe, std::size_t>, Window> blocks_;
};

} // namespace weft::fabric
