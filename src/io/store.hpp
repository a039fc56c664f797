// Merges small writes, from whichever PEs, before they reach the file. A stripe is written when all
// of it has come, or when its memory is needed for another. Only the disk's jobs may use this.
#pragma once

#include "io/open_file.hpp"
#include "io/shelf.hpp"

namespace weft::io {

// Of a read or write: how many bytes have moved, and an errno value if a failure has cut it short.
struct Outcome {
  std::size_t size;
  int error = 0;
};

class Store {
public:
  static constexpr std::size_t most_stripes = 32;

  explicit Store(OpenFile &file) : file_(file), shelf_(file.folder()) {}

  // Each pattern lies in one stripe, and its blocks lie end to end in memory.
  void write(const Pattern &pattern, const std::byte *packed);
  void write_batch(Bytes batch); // Patterns, each followed by its blocks.
  // It stops at the end of the file. After any failure it gives nothing, since the file may then
  // have holes, or older bytes, in place of what was written.
  Outcome read(const Pattern &pattern, std::byte *packed);
  void flush();

private:
  Stripe empty_stripe();
  void recycle(Stripe &&stripe);
  Stripe &stripe_at(std::uint64_t index);
  // Removes all that is kept of a stripe, in memory and on the shelf.
  std::optional<Stripe> take(std::uint64_t index);
  void evict(std::uint64_t index);
  void write_back(std::uint64_t index);
  void write_runs(std::uint64_t index, const Stripe &stripe);

  OpenFile &file_;
  Shelf shelf_; // What it has of a stripe is older than what is in memory.
  std::map<std::uint64_t, Stripe> stripes_;
  std::vector<Stripe> spare_; // Their memory has been faulted in already.
  std::uint64_t stripes_made_ = 0;
};

} // namespace weft::io
