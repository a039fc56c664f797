// The program's memory that this PE has registered: its globals, its heap, and windows.
//
// Memory that lies in one registration never gets another. verbs would give the second the key of
// the first, and rxm would then forget that key, and refuse every atomic that bears it.
#pragma once

#include "fabric/ofi/domain.hpp"
#include "fabric/place.hpp"

#include <map>

namespace weft::fabric {

// The caller's memory, with its registration's descriptor if the provider needs one.
struct LocalBuffer {
  Bytes bytes;
  void *descriptor = nullptr;
};

class Registry {
public:
  // Registers the globals, and the heap too unless that would pin it.
  Registry(const Domain &domain, fid_ep *endpoint, const SegmentRanges &segments);

  // How other PEs address a segment's first byte.
  struct Region {
    std::uint64_t address;
    std::uint64_t key;
  };
  Region region_of(std::uint32_t segment) const;

  // A word that other PEs may always read.
  Region flush_word() const { return {address_of(bytes_of(flush_word_)), fi_mr_key(flush_.get())}; }

  // Where registering pins pages, the heap is registered in chunks as it grows. Every PE registers
  // the same chunk, and then all add it with everyone's keys, or all drop it.
  struct Chunk {
    std::size_t begin;
    std::size_t end;
    Registration region;
    std::vector<std::uint64_t> keys; // By PE.
  };
  std::size_t registered_heap() const;
  std::uint64_t register_heap_to(std::size_t end);
  void add_chunk(std::vector<std::uint64_t> keys);
  void drop_chunk();
  const Chunk &chunk_at(std::size_t offset) const;

  // Opens any range of this PE's to the others. It throws if the provider refuses.
  Window open_window(Bytes range);
  void close_window(Bytes range);

  // Whether a transfer may use this buffer in place: it is symmetric, and so registered.
  bool holds(Bytes buffer) const { return locate(buffer) || team_block_of(buffer); }

  // The start of such a buffer, as far as one registration reaches.
  LocalBuffer first_part_of(Bytes buffer) const;

  void close();

private:
  struct OpenWindow {
    Window window;
    std::shared_ptr<fid_mr> region;
    int count = 0; // How many times it is open.
  };
  using Windows = std::map<std::pair<const std::byte *, std::size_t>, OpenWindow>;

  Registration expose(Bytes range) const;
  std::uint64_t address_of(Bytes range) const;
  std::optional<memory::Location> locate(Bytes range) const;
  fid_mr *team_block_of(Bytes range) const;
  void evict(Bytes range) const;

  // These two need the lock.
  const Windows::value_type *window_around(Bytes range) const;
  OpenWindow make_window(Bytes range);

  const Domain &domain_;
  fid_ep *const endpoint_;
  const SegmentRanges segments_;
  std::array<Registration, memory::segment_count> regions_;
  std::uint64_t flush_word_ = 0;
  Registration flush_;

  // Other threads read the first `chunk_count_` while one more is added.
  std::array<std::unique_ptr<Chunk>, 96> chunks_;
  std::atomic<std::size_t> chunk_count_ = 0;
  std::unique_ptr<Chunk> growing_;

  // A window inside an open one shares its registration. The rest of a closed one's is not reused,
  // since the program may have remapped that memory.
  mutable std::mutex lock_;
  Windows windows_;         // By start and size.
  std::size_t longest_ = 0; // Of all that have been opened. It bounds a search.
};

} // namespace weft::fabric
