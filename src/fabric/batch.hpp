// A batch of records on the sender's side, from its first record until it is acknowledged.
#pragma once

#include "base/waiting.hpp"
#include "fabric/records.hpp"
#include "node/copy.hpp"

#include <list>
#include <utility>

namespace weft::fabric {

class Batch {
public:
  static constexpr std::size_t largest = 16_KiB;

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
        : batch_(&batch), next_(&batch.records_[batch.size_]),
          room_(batch.capacity_ - batch.size_) {}

    explicit operator bool() const { return batch_; }
    Batch *operator->() const { return batch_; }

    bool has_room(std::size_t size, std::size_t read) const {
      return size <= room_ && (read == 0 || batch_->read_size_ + read <= batch_->capacity_);
    }

    // The next bytes of the batch.
    std::byte *extend(std::size_t size) {
      room_ -= size;
      __builtin_prefetch(next_ + size + shortest_cache_line, 1);
      return std::exchange(next_, next_ + size);
    }

    template <class... Parts>
    void write(const Parts &...parts) {
      std::byte *next = extend((sizeof parts + ...));
      ((std::memcpy(next, &parts, sizeof parts), next += sizeof parts), ...);
    }

    void write_message(Topic topic, Bytes head, Bytes body) {
      write(Target::receiver, Record::of(topic, head.size() + body.size()));
      node::copy(extend(head.size()), head);
      node::copy(extend(body.size()), body);
    }

    // Where the last record's result goes.
    void expect(std::byte *dest, std::size_t block, std::size_t count = 1,
                std::ptrdiff_t stride = 0) {
      batch_->results_.push_back(
          {dest, stride, static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(count)});
      batch_->read_size_ += block * count;
    }

    // The batch has its records only after this.
    void close() {
      batch_->size_ = batch_->capacity_ - room_;
      batch_ = nullptr;
    }

  private:
    Batch *batch_ = nullptr;
    std::byte *next_ = nullptr;
    std::size_t room_ = 0;
  };

  // `capacity` bounds both the records and what they read.
  explicit Batch(std::size_t capacity) : capacity_(capacity) {}

  Bytes records() const { return {records_.data(), size_}; }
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
  }

  Owner *owner = nullptr;   // Null if it holds only messages, whose sender does not wait for them.
  std::uint32_t number = 0; // Its sequence number, once it is sent.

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
  std::size_t size_ = 0;
  std::size_t read_size_ = 0;
  std::vector<Result> results_;
  std::array<std::byte, largest> records_; // Not zeroed, so that a small batch touches one page.
};

// A batch moves from list to list by splicing, and so never moves in memory.
using Batches = std::list<Batch>;

class BatchPool {
public:
  explicit BatchPool(std::size_t capacity) : capacity(capacity) {}

  Batch &append_to(Batches &list) {
    std::unique_lock guard(lock_);
    if (spare_.empty()) {
      guard.unlock();
      return list.emplace_back(capacity);
    }
    list.splice(list.end(), spare_, spare_.begin());
    return list.back();
  }

  // What the pool does not keep goes back to the system.
  void give_back(Batches list) {
    for (Batch &batch : list)
      batch.clear();
    const std::lock_guard guard(lock_);
    while (!list.empty() && spare_.size() < most_spare)
      spare_.splice(spare_.begin(), list, list.begin());
  }

  const std::size_t capacity;

private:
  static constexpr std::size_t most_spare = 128;

  SpinLock lock_;
  Batches spare_;
};

} // namespace weft::fabric
