// One channel's batches to one PE: the one that is filling, and those not yet answered.
#pragma once

#include "fabric/batch.hpp"
#include "node/copy.hpp"

#include <atomic>
#include <memory>
#include <vector>

namespace weft::fabric {

// The owner's lock guards everything, but the counts may be watched without it.
class Stream {
public:
  // `capacity` bounds both a batch's records and what they read.
  Stream(WorldPe pe, std::size_t capacity)
      : pe(pe), capacity_(capacity),
        records_(std::make_unique_for_overwrite<std::byte[]>(capacity)) {}

  bool has_room(std::size_t size, std::size_t read) const {
    return size_ + size <= capacity_ && filling_.size + read <= capacity_;
  }

  // The next bytes of the batch.
  std::byte *extend(std::size_t size) { return &records_[(size_ += size) - size]; }
  template <class T>
  void write(const T &object) {
    std::memcpy(extend(sizeof object), &object, sizeof object);
  }

  // Where the last record's result goes.
  void expect(std::byte *dest, std::size_t block, std::size_t count = 1,
              std::ptrdiff_t stride = 0) {
    filling_.results.push_back(
        {dest, stride, static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(count)});
    filling_.size += block * count;
  }

  Bytes records() const { return {records_.get(), size_}; }
  bool is_filling() const { return size_ > 0; }

  // Batches are numbered from zero, and the numbers wrap around.
  std::uint32_t sent() const { return sent_.load(std::memory_order_relaxed); }
  std::uint32_t in_flight() const { return sent() - finished_.load(std::memory_order_relaxed); }
  std::uint32_t begun() const { return sent() + is_filling(); }

  // Acquire: the results of finished batches are in place.
  bool has_finished(std::uint32_t count) const {
    return static_cast<std::int32_t>(finished_.load(std::memory_order_acquire) - count) >= 0;
  }

  void mark_sent() {
    std::swap(filling_, unanswered_[sent() % batch_window]);
    size_ = 0;
    sent_.store(sent() + 1, std::memory_order_relaxed);
  }

  // Answers may come in any order. One that fits no batch in flight is ignored.
  void take_answer(std::uint32_t applied, Bytes read) {
    std::uint32_t finished = finished_.load(std::memory_order_relaxed);
    if (applied - finished - 1 >= in_flight())
      return;
    if (Reads &reads = unanswered_[(applied - 1) % batch_window]; read.size() == reads.size)
      reads.deliver(read.data());
    applied_ = finished + std::max(applied_ - finished, applied - finished);
    while (finished != applied_ && unanswered_[finished % batch_window].size == 0)
      ++finished;
    finished_.store(finished, std::memory_order_release);
  }

  const WorldPe pe;
  bool is_awaited = false;        // The filling batch is to leave as soon as it may.
  std::uint32_t oldest_fence = 0; // The channel's count of fences at the first unfinished record,
  std::uint32_t latest_fence = 0; // and at the last.

private:
  struct Result {
    std::byte *dest;
    std::ptrdiff_t stride;
    std::uint32_t block;
    std::uint32_t count;
  };

  // What one batch reads.
  struct Reads {
    std::vector<Result> results;
    std::size_t size = 0;

    void deliver(const std::byte *read) {
      for (const auto &[dest, stride, block, count] : results) {
        if (count == 1)
          node::copy(dest, read, block);
        else
          node::copy_strided(dest, read, {block, count, stride, block});
        read += std::size_t{block} * count;
      }
      results.clear();
      size = 0;
    }
  };

  const std::size_t capacity_;
  const std::unique_ptr<std::byte[]> records_;
  std::size_t size_ = 0;
  Reads filling_;
  std::array<Reads, batch_window> unanswered_;

  std::atomic<std::uint32_t> sent_ = 0;
  std::uint32_t applied_ = 0;
  std::atomic<std::uint32_t> finished_ = 0; // Applied, with their results delivered.
};

} // namespace weft::fabric
