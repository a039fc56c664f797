#include "rma/flow.hpp"

#include "base/error.hpp"

namespace weft::rma {
namespace {

// Only the holder of the lock writes these counts. Release: the counts of finished
// operations hand fetched data to whoever has a ticket.
template <class Count>
void add_under_lock(std::atomic<Count> &count, int change) {
  count.store(count.load(std::memory_order_relaxed) + change, std::memory_order_release);
}

} // namespace

void Flow::begin_batch(WorldPe pe, std::size_t first_record, bool reads) {
  ensure(!filling, "a flow fills one batch at a time");
  mark_busy();
  Batch &batch = flows->network.batches().append_to(queued, first_record);
  batch.owner = this;
  filling = Batch::Writer(batch);
  first_pe = pe;
  has_other_pes = false;
  ++begun.batches;
  add_under_lock(flows->batch_count, 1);
  const Burst &burst = flows->burst;
  if (is_to_host ? burst.wants_host_batches()
                 : (reads && burst.follows_long_one()) || is_first_contact(pe))
    flows->hold.add(*this);
}

bool Flow::is_first_contact(WorldPe pe) const {
  const fabric::Network &network = flows->network;
  return pe != partner && !network.has_stream_to(pe) &&
         network.route_to(pe) != fabric::Route::relayed;
}

void Flow::seal() {
  if (!filling)
    return;
  filling->sole_pe = has_other_pes ? std::nullopt : std::optional(first_pe);
  filling.close();
  flows->hold.remove(*this);
}

bool Flow::note_fences(std::uint32_t fences) {
  if (std::exchange(fences_seen, fences) == fences)
    return false;
  queue_flushes();
  fenced = begun;
  return true;
}

void Flow::queue_rma(const Rma &rma) {
  mark_busy();
  const auto added = unfinished_rma.emplace(unfinished_rma.end(), *this, rma);
  if (next_rma == unfinished_rma.end())
    next_rma = added;
  ++begun.rma;
  add_under_lock(flows->rma_count, 1);
  if (rma.kind == Rma::Kind::put && flows->transport.capabilities.acknowledges_early &&
      std::ranges::count(unflushed, rma.pe) == 0)
    unflushed.push_back(rma.pe);
}

// A flush follows its puts at once, so a put and a quiet still take one round trip.
void Flow::queue_flushes() {
  for (const WorldPe pe : unflushed)
    queue_rma({Rma::Kind::flush, pe});
  unflushed.clear();
}

void Flow::mark_busy() {
  if (std::exchange(is_busy, true))
    return;
  if (flows->busy_count++ == 0)
    flows->busy_since.store(Clock::now(), std::memory_order_relaxed); // Only a hint.
  (is_to_host ? flows->busy_to_hosts : flows->busy_to_pes).push_back(*this);
  if (!is_to_host)
    return;
  flows->last_pe = WorldPe{-1};
  for (Flow *earlier = flows->busy_to_pes.front(); earlier; earlier = earlier->among_busy.next)
    if (earlier->host == host) {
      earlier->successor = this;
      ++predecessors;
      earlier->seal();
      earlier->send_due_batches();
    }
}

void Flow::mark_idle() {
  ensure(queued.empty() && unfinished_rma.empty() && !held_since,
         "a finished flow has nothing left");
  is_busy = false;
  (is_to_host ? flows->busy_to_hosts : flows->busy_to_pes).erase(*this);
  --flows->busy_count;
}

void Flow::advance() { // NOLINT(misc-no-recursion): a successor has none.
  if (predecessors > 0 || !is_busy)
    return;
  if (unfinished_rma.empty())
    queue_flushes();
  for (; next_rma != unfinished_rma.end() && has_reached(next_rma->follows); ++next_rma)
    flows->transport.start(next_rma->rma, *next_rma);
  send_due_batches();

  if (finished() != begun)
    return;
  mark_idle();
  if (Flow *next = std::exchange(successor, nullptr)) {
    --next->predecessors;
    next->advance();
  }
}

// A lone operation goes straight to its PE, which may be polling while the partner computes. It is
// also what asks for a direct route, so a scatter seldom uses up any of the budget.
WorldPe Flow::choose_receiver(const Batch &batch, bool has_in_flight) const {
  if (batch.needs_own_pe)
    return *batch.sole_pe;
  if (!batch.sole_pe || (has_in_flight ? receiver == partner : flows->burst.scatters()))
    return partner;
  const fabric::Route route = flows->network.route_to(*batch.sole_pe);
  if (route == fabric::Route::unchosen)
    flows->to_route.push_back(*batch.sole_pe);
  return route == fabric::Route::direct ? *batch.sole_pe : partner;
}

void Flow::send_due_batches() {
  while (!queued.empty()) {
    const Batch &batch = queued.front();
    const bool has_in_flight = unfinished_batches() > queued.size();
    if (filling && queued.size() == 1) {
      if (has_in_flight || held_since)
        return;
      seal();
    }

    const WorldPe next_receiver = choose_receiver(batch, has_in_flight);
    if (!has_reached({0, batch.follows_rma}) || (has_in_flight && next_receiver != receiver))
      return;
    receiver = next_receiver;
    fabric::Stream &stream = flows->network.stream_to(receiver);
    stream.enqueue_first(queued);
    flows->to_transmit.push_back(&stream);
  }
}

void Flow::on_batch_finished() {
  Flows &owner = *flows; // This flow may be freed as soon as the lock is released.
  Flows::Guard guard(owner.lock);
  ensure(unfinished_batches() > queued.size(), "only a batch that has left can finish");
  add_under_lock(batches_finished, 1);
  add_under_lock(owner.batch_count, -1);
  advance();
  owner.transmit(guard);
}

void Flow::QueuedRma::on_complete() {
  Flow &parent = flow; // This object may go first.
  Flows &owner = *parent.flows;
  Flows::Guard guard(owner.lock);
  ensure(!is_complete, "an RMA operation completes once");
  is_complete = true;
  for (auto &all = parent.unfinished_rma; !all.empty() && all.front().is_complete;
       all.pop_front()) {
    add_under_lock(parent.rma_finished, 1);
    add_under_lock(owner.rma_count, -1);
  }
  parent.advance();
  owner.transmit(guard);
}

Flows::Flows(progress::Engine &engine, fabric::Network &network, Transport &transport)
    : network(network), transport(transport), hold(engine, [this](Clock::time_point held_by) {
        Guard guard(lock);
        hold.release<Flow>(held_by, [](Flow &flow) { flow.send_now(); });
        transmit(guard);
      }) {}

void Flows::transmit(Guard &guard) {
  while (!to_route.empty()) {
    const WorldPe pe = to_route.back();
    to_route.pop_back();
    guard.unlock();
    network.choose_route_to(pe);
    guard.lock();
  }
  while (!to_transmit.empty()) {
    fabric::Stream &stream = *to_transmit.back();
    to_transmit.pop_back();
    guard.unlock();
    stream.transmit();
    guard.lock();
  }
}

} // namespace weft::rma
