// The program's symmetric objects: its globals, and under checking its blocks of the heap.
#pragma once

#include "diagnose/symbols.hpp"
#include "rma/bad_address.hpp"

#include <map>
#include <shared_mutex>

namespace weft::diagnose {

class Objects {
public:
  explicit Objects(const memory::Segments &segments) : segments_(segments) {}

  void note_allocated(const void *block, std::size_t size, Site site);
  void note_freed(const void *block, Site site);
  void forget_blocks();

  // Fails if `count` blocks of `bytes`, `stride` apart, begin in an object and leave it, or begin
  // in the heap and in no live block. It passes whatever is not symmetric.
  void check(Routine routine, rma::Argument argument, std::size_t bytes, std::size_t count = 1,
             std::ptrdiff_t stride = 0) const;

  // The bytes from an address to the end of its object, or any_size if that is not known.
  std::size_t room_at(const void *address) const;

  // "flags[3]", "element 3 of the block allocated at ...". It reads the same on every PE.
  std::string name_of(const volatile void *element, std::size_t size) const;

  // The global or the block that holds an address. `bytes` is empty if neither is known.
  struct Object {
    Bytes bytes;
    const Variable *variable;
    Site allocated;
    bool is_symmetric;
  };
  Object object_at(const void *address) const;

private:
  struct Block {
    Bytes bytes;
    Site allocated;
    std::optional<Site> freed;
  };

  // The last block that begins at or before an address of the heap.
  std::optional<Block> block_before(const std::byte *address) const;
  bool is_in_heap(const void *address) const;

  const memory::Segments &segments_;
  mutable std::shared_mutex lock_;
  std::map<const std::byte *, Block> blocks_; // A freed one stays until its place is taken.
};

} // namespace weft::diagnose
