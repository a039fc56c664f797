// Which of a channel's operations go into batches, and whether those go to hosts or to single PEs.
//
// Over TCP every message is costly, so all that fit do. A NIC moves a lone put or get sooner than
// a batch would, and with no help from the target's processor. But it starts only a few million
// operations a second, so small ones that come in numbers are batched there too.
#pragma once

#include "base/settings.hpp"
#include "fabric/hosts.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace weft::rma {

class BatchPolicy {
public:
  // So many small operations in a row, each begun before the earlier had finished, are a stream.
  static constexpr unsigned sustained = 16;

  BatchPolicy(const Settings &settings, bool uses_sockets, std::size_t largest)
      : is_off_(settings.aggregation == Aggregation::off), largest_(is_off_ ? 0 : largest),
        small_(std::min(settings.largest_batched, largest_)),
        always_(settings.aggregation == Aggregation::on || uses_sockets ? largest_ : 0),
        limit_(always_) {}

  // A program's hint, which counts unless a setting has decided.
  void ask_for_batches(bool wanted) { limit_ = wanted ? largest_ : always_; }

  bool is_off() const { return is_off_; }

  bool always_batches(std::size_t size) const { return size <= always_; }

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
  bool is_small(std::size_t size) const { return size <= small_; }

  const bool is_off_;
  const std::size_t largest_;
  // Above this size, a NIC's operations cost less than copying their data in and out of a batch.
  const std::size_t small_;
  const std::size_t always_;
  std::atomic<std::size_t> limit_;
  std::atomic<unsigned> run_ = 0;
};

// A context's batched operations from one wait to the next. A burst that keeps to a few PEs is
// taken to be latency-bound. One that scatters over many wants full batches instead, and the next
// burst is expected to be like it. No clock has a part in this, so a crowded host decides as an
// idle one.
class Burst {
public:
  bool scatters() const { return scatters_; }
  bool wants_host_batches() const { return scatters_ || last_scattered_; }
  bool follows_long_one() const { return last_was_long_; }

  void note_long() { is_long_ = true; }
  void note(WorldPe pe, const fabric::Hosts &hosts) {
    const std::span seen(pes_.data(), count_);
    if (scatters_ || std::ranges::find(seen, pe) != seen.end())
      return;
    const auto is_beside = [&, host = hosts.seat_of(pe).host](WorldPe other) {
      return hosts.seat_of(other).host == host;
    };
    scatters_ = count_ == pes_.size() || std::ranges::count_if(seen, is_beside) == few_on_one_host;
    if (!scatters_)
      pes_[count_++] = pe;
  }

  void end() {
    if (count_ == 0)
      return;
    last_scattered_ = std::exchange(scatters_, false);
    last_was_long_ = std::exchange(is_long_, false);
    count_ = 0;
  }

private:
  static constexpr int few_on_one_host = 2;

  bool scatters_ = false;
  bool last_scattered_ = false;
  bool is_long_ = false;
  bool last_was_long_ = false;
  std::size_t count_ = 0;
  std::array<WorldPe, 32> pes_{};
};

} // namespace weft::rma
