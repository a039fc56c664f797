// One context's unfinished operations on one PE, or on one host, and the order among them.
//
// Batches and RMA operations are counted apart, and each kind starts and finishes in its own order.
// So two counts stand for everything up to some moment. A fence notes the counts so far, and what
// follows it stays queued until they are reached; nobody waits. Batches need no such help among
// themselves, since a stream applies them in order.
#pragma once

#include "base/biased_lock.hpp"
#include "progress/hold.hpp"
#include "rma/batch_policy.hpp"

namespace weft::rma {

using fabric::Batch;
using fabric::Rma;
using fabric::Transport;

struct Flows;

struct Counts {
  std::uint64_t batches = 0;
  std::uint64_t rma = 0;
  bool operator==(const Counts &) const = default;
};

// The lock of its Flows guards everything, but has_reached() needs none. It is held while its
// filling batch waits for more records.
struct Flow final : Batch::Owner, progress::Held {
  struct QueuedRma final : Transport::Callback {
    QueuedRma(Flow &flow, const Rma &rma) : flow(flow), rma(rma), follows(flow.fenced) {}
    void on_complete() override;

    Flow &flow;
    Rma rma;
    Counts follows;
    bool is_complete = false;
    std::vector<std::byte> copy; // Of a buffered put's source, while it is queued.
  };

  void on_batch_finished() override;

  void begin_batch(WorldPe pe, std::size_t first_record, bool reads);
  void seal(); // The filling batch, if there is one, takes no more records.
  // A flow learns of its context's fences at its next operation. Returns whether there was one.
  bool note_fences(std::uint32_t fences);
  void queue_rma(const Rma &rma);
  void queue_flushes();
  // Starts what may start, after anything has changed. Flows::transmit() must follow.
  void advance();
  void send_now() {
    seal();
    advance();
  }

  // Acquire: what the finished operations fetched is in place.
  Counts finished() const {
    return {batches_finished.load(std::memory_order_acquire),
            rma_finished.load(std::memory_order_acquire)};
  }
  bool has_reached(Counts counts) const {
    const Counts now = finished();
    return now.batches >= counts.batches && now.rma >= counts.rma;
  }
  std::uint64_t unfinished_batches() const { return begun.batches - finished().batches; }

  // An append needs only these, which share a cache line.
  alignas(shortest_cache_line)
      Batch::Writer filling;     // Of the last of `queued`, while that takes more records.
  std::uint32_t fences_seen = 0; // The context's count of fences, when `fenced` was noted.
  WorldPe first_pe{};            // Of the filling batch.
  bool has_other_pes = false;

  Counts begun;
  Counts fenced;
  std::atomic<std::uint64_t> batches_finished = 0;
  std::atomic<std::uint64_t> rma_finished = 0;

  Flows *flows = nullptr; // Null until the flow's first use.
  std::uint32_t host = 0;
  WorldPe partner{};
  bool is_to_host = false;
  WorldPe receiver{}; // Of the batches in flight. It changes only when there are none.

  fabric::Batches queued; // Not yet given to a stream.
  std::list<QueuedRma> unfinished_rma;
  std::list<QueuedRma>::iterator next_rma = unfinished_rma.end(); // The first that has not started.
  std::vector<WorldPe> unflushed; // Where puts are acknowledged early, the PEs that have had one.

  // A flow to a host starts nothing until the flows to that host's PEs have finished, and while it
  // is busy they get nothing new. That keeps the order when a context changes route.
  int predecessors = 0;
  Flow *successor = nullptr;

  bool is_busy = false;
  ListLinks<Flow> among_busy;

private:
  void mark_busy();
  void mark_idle();
  bool is_first_contact(WorldPe pe) const;
  WorldPe choose_receiver(const Batch &batch, bool has_in_flight) const;
  void send_due_batches();
};

// What the flows of one context share.
struct Flows {
  using Guard = std::unique_lock<BiasedLock>;

  Flows(progress::Engine &engine, fabric::Network &network, Transport &transport);

  // Does what the flows could not do under the lock, which it releases meanwhile.
  void transmit(Guard &guard);

  fabric::Network &network;
  Transport &transport;

  std::atomic<std::size_t> batch_count = 0; // These three count what is unfinished.
  std::atomic<std::size_t> rma_count = 0;
  std::atomic<std::size_t> busy_count = 0;
  std::atomic<Clock::time_point> busy_since{};

  progress::Hold hold;
  IntrusiveList<Flow, &Flow::among_busy> busy_to_pes;
  IntrusiveList<Flow, &Flow::among_busy> busy_to_hosts;
  std::vector<fabric::Stream *> to_transmit;
  std::vector<WorldPe> to_route;
  Burst burst;

  BiasedLock lock;
  WorldPe last_pe{-1}; // That of the last record, if the next one for it may join the same flow.
};

// Stands for an operation, and for the earlier ones that its counts cover.
struct Ticket {
  Flow *flow = nullptr;
  Counts counts;

  bool is_done() const { return !flow || flow->has_reached(counts); }
  // Stands for this one too. If the flows differ, the later starts only when this one has finished.
  Ticket followed_by(Ticket later) const {
    if (later.flow != flow)
      return later;
    return {
        flow,
        {std::max(counts.batches, later.counts.batches), std::max(counts.rma, later.counts.rma)}};
  }
};

} // namespace weft::rma
