// Packs one channel's small operations into batches, and decides when each leaves.
//
// Batches clock themselves. With nothing in flight to a PE an operation leaves at once; otherwise
// the next batch fills, and leaves when it is full or the last answer comes. So a lone put is not
// delayed, and nothing waits for a later call. Two things hurry a batch, since both mean that some
// PE is about to wait for it: the first operation after a fence, and a thread that starts to wait.
#pragma once

#include "base/waiting.hpp"
#include "fabric/stream.hpp"

#include <mutex>
#include <unordered_map>

namespace weft::fabric {

class Lane;

// Any thread may call anything here.
class Outbox {
public:
  // Stands for an operation, and for all before it to the same PE.
  struct Ticket {
    Stream *stream = nullptr;
    std::uint32_t batches = 0;
  };

  Outbox(Lane &lane, std::uint32_t channel);

  // The most for one contiguous transfer, or one block of a strided one.
  std::size_t largest_transfer() const { return largest_transfer_; }

  Ticket put(Place dest, Bytes source);
  void put_notify(Place dest, Bytes source, std::uint64_t id); // `source` may be empty.
  void put_signal(Place dest, Bytes source, memory::Location signal, const Atomic &update);
  void put_strided(Place dest, const std::byte *source, Strides strides);
  Ticket get(MutableBytes dest, Place source);
  Ticket get_strided(std::byte *dest, Place source, Strides strides);
  Ticket atomic(Place place, const Atomic &atomic, void *fetched);

  // A PE applies its batches in order, so only an operation that goes some other way must wait.
  void fence() { ++fences_; }
  void wait_for_fenced(WorldPe pe);

  bool is_idle() const { return unfinished_count_ == 0; }
  void hurry();
  void wait_for(Ticket ticket);
  void quiet();

  void on_answer(WorldPe from, std::uint32_t applied, Bytes read);

  // Hurries the outbox that this thread used last.
  static void hurry_latest();

private:
  // Bounds memory when many PEs are slow at once.
  static constexpr std::uint32_t most_in_flight = 512;

  Ticket append(WorldPe pe, std::size_t size, std::size_t read, auto write);
  void keep_up();

  // These need the lock.
  Stream &stream_to(WorldPe pe);
  void make_room(std::unique_lock<SpinLock> &guard, Stream &stream);
  void hurry(Stream &stream);
  void send_if_due(Stream &stream);

  Lane &lane_;
  const std::uint32_t channel_;
  const std::size_t capacity_;
  const std::size_t largest_transfer_;

  SpinLock lock_;
  std::unordered_map<WorldPe, Stream> streams_; // Only those in use, however large the job.
  Stream *last_used_ = nullptr;
  std::vector<Stream *> unfinished_;
  std::uint32_t in_flight_ = 0;
  unsigned appended_ = 0;

  std::atomic<std::size_t> unfinished_count_ = 0;
  std::atomic<bool> holds_records_ = false; // Set when a batch is left filling, until hurry().
  std::atomic<std::uint32_t> fences_ = 0;
  std::atomic<Clock::time_point> next_poll_{};
};

} // namespace weft::fabric
