// A batch of records on the sender's side, from its first record until it is acknowledged.
#pragma once

#include "base/waiting.hpp"
#include "fabric/records.hpp"
#include "node/copy.hpp"

#include <list>
#include <memory>
#include <utility>

namespace weft::fabric {

class Batch {
public:
  static constexpr std::size_t usual_size = 16_KiB;

  class Owner {
  public:
    // The receiver has applied a batch, and what it read is in place. Called with no lock held.
    virtual void on_batch_finished() = 0;

  protected:
    ~Owner() = default;
  };

  // Adds records. It is apart from the batch so that its user can keep it with whatever else an
  // append needs: with many batches filling, each further cache line is a miss.
  class Writer {
  public:
    Writer() = default;
    explicit Writer(Batch &batch)
        : batch_(&batch), next_(batch.records_.get() + batch.size_),
          end_(batch.records_.get() + batch.capacity_) {}

    explicit operator bool() const { return batch_; }
    Batch *operator->() const { return batch_; }

    // False if it is closed.
    bool has_room(std::size_t size, std::size_t read) const {
      return size <= static_cast<std::size_t>(end_ - next_) &&
             (read == 0 || batch_->read_size_ + read <= batch_->most_read_);
    }

    // The next bytes of the batch.
    std::byte *extend(std::size_t size) {
      __builtin_prefetch(next_ + size + shortest_cache_line, 1);
      return std::exchange(next_, next_ + size);
    }

    // Writes a record's head. Returns where the `follows` bytes after it go.
    [[gnu::always_inline]] std::byte *begin_record(Target target, Record record,
                                                   std::size_t follows) {
      const auto bits = bit_cast<std::uint64_t>(record);
      const bool is_in_run = bits >> 32 == upper_half_;
      const std::uint16_t marked =
          static_cast<std::uint16_t>(target) | (is_in_run ? continues_run : 0);
      const std::size_t head_size = record_head_size - (is_in_run ? sizeof upper_half_ : 0);
      upper_half_ = bits >> 32;
      std::byte *head = extend(head_size + follows);
      std::memcpy(head, &marked, sizeof marked);
      std::memcpy(head + sizeof marked, &bits, sizeof bits); // has_room() allowed for all of it.
      return head + head_size;
    }

    void write_message(Target addressee, Bytes head, Bytes body) {
      const std::size_t size = head.size() + body.size();
      std::byte *bytes = begin_record(Target::receiver, Record::message_for(addressee, size), size);
      node::copy(bytes, head);
      node::copy(bytes + head.size(), body);
    }

    [[gnu::always_inline]] void write_put(Target target, memory::Location dest, Bytes source) {
      node::copy(begin_record(target, Record::of(Record::put, dest, source.size()), source.size()),
                 source.data(), source.size());
    }

    // A put of any size, as several records. It takes room_for_put() bytes at most.
    void write_long_put(Target target, memory::Location dest, Bytes source) {
      for (std::size_t at = 0; at < source.size(); at += Record::largest_transfer)
        write_put(target, dest + static_cast<std::ptrdiff_t>(at),
                  source.subspan(at, std::min(source.size() - at, Record::largest_transfer)));
    }
    static constexpr std::size_t room_for_put(std::size_t size) {
      return size +
             round_up(size, Record::largest_transfer) / Record::largest_transfer * record_head_size;
    }

    [[gnu::always_inline]] void write_get(Target target, memory::Location source,
                                          MutableBytes dest) {
      begin_record(target, Record::of(Record::get, source, dest.size()), 0);
      expect(dest.data(), dest.size());
    }

    // Returns where a put's blocks go.
    std::byte *write_strided(Target target, Record record, Repeat repeat) {
      const std::size_t data = record.kind == Record::put_strided ? record.size * repeat.count : 0;
      std::byte *follows = begin_record(target, record, sizeof repeat + data);
      std::memcpy(follows, &repeat, sizeof repeat);
      return follows + sizeof repeat;
    }

    // `fetched` may be null.
    [[gnu::always_inline]] void write_atomic(Target target, memory::Location word,
                                             const Atomic &atomic, void *fetched) {
      std::byte *operands =
          begin_record(target, Record::of(fetched ? Record::fetch : Record::update, word, atomic),
                       operand_size(atomic.op));
      std::memcpy(operands, &atomic.operand, sizeof atomic.operand);
      if (uses_expected(atomic.op))
        std::memcpy(operands + sizeof atomic.operand, &atomic.expected, sizeof atomic.expected);
      if (fetched)
        expect(static_cast<std::byte *>(fetched), atomic.width);
    }

    // Where the last record's result goes. Results that follow each other are copied as one.
    [[gnu::always_inline]] void expect(std::byte *dest, std::size_t size) {
      std::vector<Result> &results = batch_->results_;
      if (results.empty() || results.back().dest + results.back().block != dest ||
          results.back().count != 1)
        return expect(dest, size, 1, 0);
      results.back().block += size;
      batch_->read_size_ += size;
    }
    [[gnu::noinline]] void expect(std::byte *dest, std::size_t block, std::size_t count,
                                  std::ptrdiff_t stride) {
      batch_->results_.push_back(
          {dest, stride, static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(count)});
      batch_->read_size_ += block * count;
    }

    // The batch has its records only after this.
    void close() {
      batch_->size_ = next_ - batch_->records_.get();
      *this = {};
    }

  private:
    Batch *batch_ = nullptr;
    std::byte *next_ = nullptr;
    std::byte *end_ = nullptr;
    std::uint32_t upper_half_ = 0; // Of the last record.
  };

  // Its memory is not zeroed, so that a batch with few records touches few pages.
  Batch(std::size_t capacity, std::size_t most_read)
      : capacity_(capacity), most_read_(most_read), records_(uninitialised_bytes(capacity)) {}

  std::size_t capacity() const { return capacity_; }
  Bytes records() const { return {records_.get(), size_}; }
  bool awaits_reply() const { return read_size_ > 0; }

  // A reply of the wrong size is ignored.
  void take_reply(Bytes reply) {
    if (reply.size() != read_size_)
      return;
    const std::byte *read = reply.data();
    for (const auto &[dest, stride, block, count] : results_) {
      if (count == 1)
        node::copy(dest, read, block);
      else
        node::copy_strided(dest, read, {block, count, stride, block});
      read += std::size_t{block} * count;
    }
    results_.clear();
    read_size_ = 0;
  }

  void clear() {
    size_ = 0;
    owner = nullptr;
    follows_rma = 0;
    needs_own_pe = false;
  }

  Owner *owner = nullptr;   // Null if it holds only messages, whose sender does not wait for them.
  std::uint32_t number = 0; // Its sequence number, once it is sent.
  bool is_lent = false;     // The transport has been given its records in place.

  // For the owner.
  std::uint64_t follows_rma = 0;  // So many of its RMA operations must be complete first.
  std::optional<WorldPe> sole_pe; // If all of its records are for one.
  bool needs_own_pe = false;

private:
  struct Result {
    std::byte *dest;
    std::ptrdiff_t stride;
    std::uint32_t block;
    std::uint32_t count;
  };

  const std::size_t capacity_;
  const std::size_t most_read_;
  std::size_t size_ = 0;
  std::size_t read_size_ = 0;
  std::vector<Result> results_;
  const std::unique_ptr<std::byte[]> records_;
};

// A batch moves from list to list by splicing, and so never moves in memory.
using Batches = std::list<Batch>;

// Batches have a usual size, of which a PE can afford thousands. Over TCP a message costs as much
// as copying a few hundred KiB, so there a few batches are larger. Those are for long records.
class BatchPool {
public:
  // `largest` is the most that the transport carries, and `header` is the stream's part of that.
  BatchPool(std::size_t largest, std::size_t header)
      : capacity(std::min(Batch::usual_size, largest) - header), large_capacity(largest - header) {}

  bool has_large_to_spare() const {
    return large_capacity > capacity && large_in_use_ < most_large;
  }

  // The batch has room for a first record of that size.
  Batch &append_to(Batches &list, std::size_t first_record = 0) {
    const bool is_large =
        first_record > capacity || (first_record >= long_record && has_large_to_spare());
    Batches &spare = is_large ? spare_large_ : spare_;
    if (is_large)
      ++large_in_use_;
    std::unique_lock guard(lock_);
    if (spare.empty()) {
      guard.unlock();
      return list.emplace_back(is_large ? large_capacity : capacity, capacity);
    }
    list.splice(list.end(), spare, spare.begin());
    return list.back();
  }

  // What the pool does not keep goes back to the system.
  void give_back(Batches list) {
    for (Batch &batch : list)
      batch.clear();
    const std::lock_guard guard(lock_);
    for (auto next = list.begin(); next != list.end();) {
      const auto batch = next++;
      const bool is_large = batch->capacity() > capacity;
      if (is_large)
        --large_in_use_;
      if (Batches &spare = is_large ? spare_large_ : spare_;
          spare.size() < (is_large ? most_large : most_spare))
        spare.splice(spare.begin(), list, batch);
    }
  }

  const std::size_t capacity; // It also bounds what any batch reads.
  const std::size_t large_capacity;

private:
  static constexpr std::size_t long_record = 1_KiB;
  static constexpr std::size_t most_spare = 128;
  // Only messages exceed this, and their credit bounds them.
  static constexpr std::size_t most_large = 32;

  SpinLock lock_;
  Batches spare_;
  Batches spare_large_;
  std::atomic<std::size_t> large_in_use_ = 0;
};

} // namespace weft::fabric
