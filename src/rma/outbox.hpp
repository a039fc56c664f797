// One context's flows: which an operation joins, and when it starts.
//
// Batches to a single PE clock themselves. With nothing in flight a record leaves at once;
// otherwise the next batch fills, and leaves when it is full or the last acknowledgement comes.
// When a context scatters its records (see Burst), they go into a batch for each host instead. That
// is held for more; see progress::Hold. So is a first
// batch for a PE with no connection yet, which goes to the partner if a scatter follows. So are
// gets after a long burst, since their results are of no use before the wait that ends the next.
//
// Two things hurry either kind, since both mean that some PE is about to wait for it: a signal or
// the first record after a fence, and a thread that starts to wait.
#pragma once

#include "rma/flow.hpp"

#include <unordered_map>

namespace weft::rma {

using fabric::Target;

// Any thread may call anything here.
class Outbox : Flows {
public:
  // A caller that would exceed one of these waits. They bound memory, however slow the targets.
  static constexpr std::size_t most_batches_in_flow = 32;
  static constexpr std::size_t most_batches = 2048;
  static constexpr std::size_t most_rma_in_flow = 128;
  static constexpr std::size_t most_rma = 512;

  // What a record needs beside its place in the order of fences.
  enum Needs : unsigned {
    nothing = 0,
    haste = 1,       // Some PE waits for it.
    earlier_rma = 2, // It follows its flow's RMA operations, as a signal does its data.
    own_pe = 4,      // A partner cannot handle it.
  };

  // RMA goes through `transport`, and batches through the network's streams.
  Outbox(progress::Engine &engine, fabric::Network &network, Transport &transport);
  // No other thread that has used it may wait again.
  ~Outbox();

  // `write` is given a Batch::Writer and a Target. It adds `size` bytes of records, which read
  // `read` bytes.
  [[gnu::always_inline]] Ticket append(WorldPe pe, std::size_t size, std::size_t read,
                                       unsigned needs, auto write) {
    Guard guard(lock);
    Slot slot = needs == nothing ? open_slot(pe, size, read) : Slot{};
    const bool is_plain = slot.flow;
    if (!is_plain) [[unlikely]]
      slot = prepare_record(guard, pe, size, read, needs);
    write_record(slot, pe, write);
    const Ticket ticket{slot.flow, {slot.flow->begun.batches, 0}};
    if (!is_plain) [[unlikely]]
      finish_record(guard, slot);
    const bool glances = --until_glance_ == 0;
    if (glances) [[unlikely]] {
      until_glance_ = records_per_glance;
      burst.note_long();
    }
    guard.unlock();
    if (glances) [[unlikely]]
      keep_up();
    return ticket;
  }

  // The hot path of append(), which makes no call: the lock's owner adds to a batch that is
  // filling. In any other case it does nothing, and returns false.
  [[gnu::always_inline]] bool try_append(WorldPe pe, std::size_t size, std::size_t read,
                                         auto write) {
    BiasedLock::Owner *owner = lock.lock_if_owner();
    if (!owner)
      return false;
    const Slot slot = until_glance_ > 1 ? open_slot(pe, size, read) : Slot{};
    if (slot.flow) [[likely]] {
      --until_glance_;
      write_record(slot, pe, write);
    }
    owner->unlock();
    return slot.flow;
  }

  // A buffered put's source is the caller's again on return.
  Ticket start(const Rma &rma, unsigned needs = nothing);
  // The ticket is done once the flow's puts so far are in memory, and not merely acknowledged.
  Ticket flush(Ticket ticket);

  void fence() { ++fences_; }

  void hurry();
  // Hurries the outbox that this thread used last.
  static void hurry_latest();

  bool poll();
  void wait_for(Ticket ticket);
  // These wait only for what has begun by now, so other threads cannot keep them waiting.
  void quiet();
  void quiet(std::span<const WorldPe> pes);
  void complete_rma();
  std::vector<Ticket> start_quiet(); // What quiet() would wait for.

  bool has_batches() const { return batch_count.load(relaxed) > 0; }
  bool has_rma() const { return rma_count.load(relaxed) > 0; }
  // It leaves some to spare, for other operations.
  bool has_room_for_rma(std::size_t count) const {
    return rma_count + count < most_rma_in_flow * 3 / 4;
  }
  bool is_quiet() const { return busy_count == 0; }

  // Frees the flows, and so ends their tickets. A ticket that may outlast that is checked here.
  void clear();
  std::uint64_t clearings() const { return clearings_; }
  bool is_done(Ticket ticket, std::uint64_t clearings_before);

private:
  static constexpr auto relaxed = std::memory_order_relaxed; // For hints, and under the lock.
  static constexpr unsigned records_per_glance = 128;

  // Where a record goes.
  struct Slot {
    Flow *flow = nullptr;
    Target target = Target::receiver;
    bool is_hasty = false;
  };

  // The common case: a batch for this PE is filling, and has room. If not, the flow is null.
  [[gnu::always_inline]] Slot open_slot(WorldPe pe, std::size_t size, std::size_t read) {
    Flow *flow = last_slot_.flow;
    Target target = last_slot_.target;
    if (last_pe != pe) {
      if (!burst.scatters())
        return {};
      const fabric::Hosts::Seat seat = hosts_.seat_of(pe);
      flow = &to_hosts_[seat.host];
      target = seat.target;
    }
    if (!flow->filling.has_room(size, read) || flow->fences_seen != fences_.load(relaxed))
      return {};
    return {flow, target};
  }
  [[gnu::always_inline]] static void write_record(Slot slot, WorldPe pe, auto write) {
    if (pe != slot.flow->first_pe)
      slot.flow->has_other_pes = true;
    write(slot.flow->filling, slot.target);
  }

  void keep_up();
  void wait(auto &&condition);
  std::vector<Ticket> hurry_all(Guard &guard, const std::vector<Flow *> &flows,
                                bool includes_batches);
  void wait_for_all(Guard &guard, const std::vector<Flow *> &flows, bool includes_batches);

  // These need the lock. Those that are given the guard may release it for a while.
  Slot prepare_record(Guard &guard, WorldPe pe, std::size_t size, std::size_t read, unsigned needs);
  void finish_record(Guard &guard, Slot slot);
  Slot choose_slot(WorldPe pe, bool prefers_host);
  bool wait_for_hosts_flow(Guard &guard, WorldPe pe, unsigned needs);
  Flow *busy_flow_to_host_of(WorldPe pe);
  std::vector<Flow *> busy_flows() const;
  void wait_for_room(Guard &guard, auto &&condition);

  const fabric::Hosts &hosts_;

  std::atomic<std::uint32_t> fences_ = 0;
  unsigned until_glance_ = records_per_glance; // At the clock, to see if a poll is due.
  Slot last_slot_;

  std::unordered_map<WorldPe, Flow> to_pes_; // Only those in use, however large the job.
  std::vector<Flow> to_hosts_;               // Empty until the first scatter.
  int awaiting_own_pe_ = 0;                  // Threads for which a flow to a host must drain.
  unsigned rma_started_ = 0;

  std::atomic<bool> has_burst_ = false;
  std::atomic<std::uint64_t> clearings_ = 0;
  std::atomic<Clock::time_point> next_poll_{};
};

} // namespace weft::rma
