// Turns a PE and a symmetric location into an endpoint, an address and a key.
// A PE's entry is fetched from the launcher when it is first needed.
#pragma once

#include "fabric/ofi/datagram_endpoint.hpp"
#include "fabric/ofi/endpoint.hpp"
#include "fabric/ofi/registry.hpp"
#include "job/job.hpp"
#include "job/lifelines.hpp"
#include "memory/globals.hpp"

namespace weft::fabric {

class Directory {
public:
  // Publishes how to reach this PE, under `key`. `datagrams` may be null.
  Directory(job::Job &job, std::string key, const Domain &domain, const Endpoint &endpoint,
            DatagramEndpoint *datagrams, const Registry &registry, job::Lifelines &lifelines);

  struct Extent {
    Remote start;
    std::size_t size; // One operation may not reach further.
  };
  Extent find(Place place);
  Extent find(WorldPe pe, const Window &window, std::size_t offset);
  Remote endpoint_of(WorldPe pe) { return {pe, entry(pe).endpoint}; }
  fi_addr_t datagram_address_of(WorldPe pe) { return entry(pe).datagrams; }
  Remote flush_word_of(WorldPe pe);

  // A message must bear its receiver's token.
  std::uint64_t own_token() const { return own_.token; }
  std::uint64_t token_of(WorldPe pe) { return entry(pe).profile.token; }

  const memory::ExecutableSizes &executable_of(WorldPe pe) { return entry(pe).profile.executable; }

  // Where registering pins pages, a place beyond the heap's chunks is in one of these windows.
  void add_block(Place start, const Window &window);
  void remove_block(Place start);

private:
  struct Profile { // The endpoint's name follows it.
    std::uint64_t token;
    memory::ExecutableSizes executable;
    std::array<Registry::Region, memory::segment_count> regions;
    Registry::Region flush_word;
    DatagramEndpoint::Name datagrams;
  };
  struct Entry {
    fi_addr_t endpoint;
    fi_addr_t datagrams;
    Profile profile;
  };

  const Entry &entry(WorldPe pe);
  Entry fetch(WorldPe pe) const;

  const job::Job &job_;
  const std::string key_;
  const Domain &domain_;
  DatagramEndpoint *const datagrams_;
  const Registry &registry_;
  job::Lifelines &lifelines_;
  Profile own_{};

  std::mutex fetching_;
  std::vector<std::unique_ptr<Entry>> fetched_;
  std::vector<std::atomic<const Entry *>> entries_;

  std::mutex blocks_lock_;
  std::map<std::pair<WorldPe, std::size_t>, Window> blocks_;
};

} // namespace weft::fabric
