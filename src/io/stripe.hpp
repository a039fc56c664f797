// One stripe of a file in memory: the bytes that have been written, and which those are.
#pragma once

#include "io/pattern.hpp"

#include <memory>
#include <vector>

namespace weft::io {

struct Stripe {
  void write(std::size_t at, Bytes data);
  void clear();

  bool is_full() const { return written_count == stripe_size; }
  std::size_t count_runs() const;

  // Gives `visit` the start and the bytes of each run of written bytes, in rising order.
  void for_each_run(auto visit) const {
    for (std::size_t start = begin, stop = 0; start < end; start = find(stop, true)) {
      stop = is_full() ? end : find(start, false);
      visit(start, Bytes(&bytes[start], stop - start));
    }
  }

  std::unique_ptr<std::byte[]> bytes = uninitialised_bytes(stripe_size);
  std::vector<std::uint64_t> written = std::vector<std::uint64_t>(stripe_size / 64); // A bit each.
  std::size_t written_count = 0;
  std::size_t begin = stripe_size; // These two enclose what has been written.
  std::size_t end = 0;
  std::uint64_t age = 0;

private:
  // The next byte from `start` on that has, or has not, been written; or else `end`.
  std::size_t find(std::size_t start, bool is_written) const;
};

} // namespace weft::io
