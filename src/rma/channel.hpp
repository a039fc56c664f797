// One context's operations on the network. Each becomes a record in a batch or an RMA operation of
// the transport's, and the outbox keeps the order across the two.
#pragma once

#include "rma/outbox.hpp"

namespace weft::rma {

using fabric::Place;
using fabric::Window;

// Whether a call returns only when the caller's buffer is its own again, or leaves that to quiet.
enum class Completion { blocking, deferred };

// Follows one put or get, which its channel's quiet completes too. An empty one is done.
struct Tracker {
  // Moves the operation along, and returns whether it has taken effect.
  bool test() const {
    if (!outbox || outbox->is_done(ticket, clearings))
      return true;
    outbox->hurry();
    outbox->poll();
    return outbox->is_done(ticket, clearings);
  }

  Outbox *outbox = nullptr;
  Ticket ticket;
  std::uint64_t clearings = 0;
};

// Drops the trackers that are done, and returns whether all are.
inline bool test_all(std::vector<Tracker> &trackers) {
  while (!trackers.empty() && trackers.back().test())
    trackers.pop_back();
  return trackers.empty();
}

class alignas(cache_line) Channel {
public:
  Channel(progress::Engine &engine, fabric::Network &network, Transport &transport,
          const Settings &settings);

  Transport &transport() const { return transport_; }
  Outbox &outbox() { return outbox_; }
  void ask_for_batches(bool wanted) { policy_.ask_for_batches(wanted); }

  void put(Place dest, Bytes source, Completion completion);
  void get(MutableBytes dest, Place source, Completion completion);

  // The hot paths of a small put, deferred get and update, for a channel that batches. They make
  // no call. They fail, having done nothing, unless a batch for the PE is filling.
  bool batches_any() const {
    return !policy_.is_off() && !transport_.capabilities.nic_does_atomics;
  }
  [[gnu::always_inline]] bool try_put(Place dest, Bytes source) {
    return outbox_.try_append(
        dest.pe, fabric::record_head_size + source.size(),
        0, [&](Batch::Writer & batch, Target target) __attribute__((always_inline)) {
          batch.write_put(target, dest.location, source);
        });
  }
  [[gnu::always_inline]] bool try_get(MutableBytes dest, Place source) {
    return outbox_.try_append(
        source.pe, fabric::record_head_size,
        dest.size(), [&](Batch::Writer & batch, Target target) __attribute__((always_inline)) {
          batch.write_get(target, source.location, dest);
        });
  }
  [[gnu::always_inline]] bool try_update(Place word, const Atomic &atomic) {
    return outbox_.try_append(
        word.pe, fabric::record_head_size + fabric::operand_size(atomic.op),
        0, [&](Batch::Writer & batch, Target target) __attribute__((always_inline)) {
          batch.write_atomic(target, word.location, atomic, nullptr);
        });
  }

  Tracker tracked_put(Place dest, Bytes source);
  Tracker tracked_get(MutableBytes dest, Place source);
  std::vector<Tracker> track_all(); // All that has begun.
  void put_strided(Place dest, const std::byte *source, const Strides &strides);
  void get_strided(std::byte *dest, Place source, const Strides &strides);
  // `fetched` may be null. Then there is nothing to block for.
  void atomic(Place place, const Atomic &atomic, void *fetched, Completion completion);

  // The signal is applied, or the tagged message handled, after the data has arrived.
  void put_signal(Place dest, Bytes source, Place signal, const Atomic &update,
                  Completion completion);
  void put_with_message(Place dest, Bytes source, Bytes head, Bytes body);
  // The message is delivered before any later operation on that PE takes effect.
  void send_ahead(WorldPe pe, Bytes head, Bytes body);

  // These two are complete on return.
  void write_window(WorldPe pe, const Window &window, std::size_t offset, Bytes source);
  void read_window(MutableBytes dest, WorldPe pe, const Window &window, std::size_t offset);

  // See Outbox.
  void fence() {
    outbox_.fence();
    puts_near_fence_.store(most_puts_near_fence, std::memory_order_relaxed); // Only a hint.
  }
  void quiet() { outbox_.quiet(); }
  void quiet(std::span<const WorldPe> pes) { outbox_.quiet(pes); }
  void complete_rma() { outbox_.complete_rma(); }
  void wait_for(Ticket ticket) { outbox_.wait_for(ticket); }
  bool is_quiet() const { return outbox_.is_quiet(); }

  // Whether an operation would go into a batch. The first is for a transfer that fits one record,
  // and the second for a strided block.
  bool batches(std::size_t size) const {
    return policy_.batches_alone(size, [&] { return !outbox_.is_quiet(); });
  }
  bool batches_in_company(std::size_t size) const { return policy_.batches_in_company(size); }
  bool batches_put(std::size_t size) const { return batches(size) || batches_long_put(size); }
  bool batches_put(std::size_t size, Completion completion) const {
    return batches_put(size) || (completion == Completion::blocking && batches_before_fence(size));
  }
  bool batches_put_with_message(std::size_t size) const {
    return batches_in_company(size) || batches_long_put(size);
  }
  bool batches_get(std::size_t size, Completion completion) const;
  bool batches_atomic(const Atomic &atomic) const;
  bool batches_signalled(std::size_t size) const;
  // Whether an operation on blocks of this size will follow all earlier ones, with no fence. The
  // records for a PE are applied in order, but an RMA operation keeps no order.
  bool keeps_order(std::size_t block) const {
    return batches_any() && policy_.always_batches(block) && !outbox_.has_rma();
  }
  // If so, every put and get for the PE goes in batches, however large.
  bool is_relayed(WorldPe pe) const;

private:
  static constexpr int most_puts_near_fence = 8; // A halo exchange has no more, as a rule.

  bool batches_long_put(std::size_t size) const;
  bool batches_before_fence(std::size_t size) const;
  Ticket append_put(Place dest, Bytes source);
  Ticket append_get(MutableBytes dest, Place source);
  Ticket start_atomic(Place place, const Atomic &atomic, void *fetched, unsigned needs);
  void compare_swap_loop(Place place, const Atomic &atomic, void *fetched, unsigned needs);

  bool buffers_put(Bytes source) const;
  Ticket start_put(Place dest, Bytes source, Completion completion = Completion::deferred);
  Ticket start_get(MutableBytes dest, Place source, Completion completion = Completion::deferred);
  std::size_t piece_size(std::size_t size, Completion completion) const;
  Ticket start_transfer(Rma::Kind kind, Bytes local, WorldPe pe, const Window &window,
                        std::size_t offset, Completion completion);
  Ticket relay(Rma::Kind kind, Bytes local, Place remote);
  Outbox::Needs needs_of_message(WorldPe pe);

  fabric::Network &network_;
  Transport &transport_;
  const std::size_t batch_capacity_;
  BatchPolicy policy_;
  Outbox outbox_;
  std::atomic<int> puts_near_fence_ = 0; // How many more puts are expected to precede a fence.
};

} // namespace weft::rma
