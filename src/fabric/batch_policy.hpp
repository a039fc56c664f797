// Which of a channel's operations go into batches.
//
// Over TCP every message is costly, so all that fit do. A NIC moves a lone put or get sooner than
// a batch would, and with no help from the target's processor. But it starts only a few million
// operations a second, so small ones that come in numbers are batched there too.
#pragma once

#include "base/settings.hpp"
#include "base/types.hpp"

#include <algorithm>
#include <atomic>

namespace weft::fabric {

class BatchPolicy {
public:
  // Above this size, a NIC's operations cost less than copying their data in and out of a batch.
  static constexpr std::size_t small = 512;
  // So many small operations in a row, each begun before the earlier had finished, are a stream.
  static constexpr unsigned sustained = 16;

  BatchPolicy(Aggregation setting, bool uses_sockets, std::size_t largest)
      : is_off_(setting == Aggregation::off), largest_(is_off_ ? 0 : largest),
        always_(setting == Aggregation::on || uses_sockets ? largest_ : 0), limit_(always_) {}

  // A program's hint, which counts unless a setting has decided.
  void ask_for_batches(bool wanted) { limit_ = wanted ? largest_ : always_; }

  bool is_off() const { return is_off_; }

  // For a put or get by itself. `is_busy` tells whether earlier operations are unfinished.
  bool batches_alone(std::size_t size, auto is_busy) const {
    return size <= limit_.load(std::memory_order_relaxed) ||
           (is_small(size) && run_.load(std::memory_order_relaxed) >= sustained && is_busy());
  }

  // For a strided transfer's blocks, and data that the target's processor must follow with a
  // signal or notice anyway.
  bool batches_in_company(std::size_t size) const {
    return size <= limit_.load(std::memory_order_relaxed) || is_small(size);
  }

  // Threads that race here only miscount a little.
  void note_native(std::size_t size, bool is_busy) {
    if (is_small(size) || !is_busy)
      run_.store(is_busy ? run_.load(std::memory_order_relaxed) + 1 : 0, std::memory_order_relaxed);
  }

private:
  bool is_small(std::size_t size) const { return size <= std::min(small, largest_); }

  const bool is_off_;
  const std::size_t largest_;
  const std::size_t always_;
  std::atomic<std::size_t> limit_;
  std::atomic<unsigned> run_ = 0;
};

} // namespace weft::fabric
