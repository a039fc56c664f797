#include "fabric/outbox.hpp"

#include "fabric/network.hpp"

namespace weft::fabric {
namespace {

using namespace std::chrono_literals;

// A thread that keeps appending polls now and then, to serve others and to read acknowledgements.
// Each of those can set off a half-filled batch, so the more flows it has, the less often it looks.
constexpr Clock::duration poll_interval_per_flow = 50us;
constexpr Clock::duration longest_poll_interval = 500us;
// Reading completions in bunches costs less than after every operation.
constexpr unsigned rma_per_poll = 16;

// With more batches than this unfinished, a flow is a stream of records, and haste would thin it.
constexpr std::size_t few_batches = 4;

thread_local Outbox *latest_outbox = nullptr;

// Never inlined, since the caller may be on a fiber.
[[gnu::noinline]] Outbox *exchange_latest(Outbox *outbox) {
  return std::exchange(latest_outbox, outbox);
}

} // namespace

Outbox::Outbox(Network &network, Transport &transport)
    : network_(network), transport_(transport), hosts_(network.hosts()) {}

Outbox::~Outbox() {
  if (latest_outbox == this)
    latest_outbox = nullptr;
}

void Outbox::wait(auto &&condition) {
  const bool is_private = &transport_ != &network_.transport();
  wait_until(
      [&] { return condition() || (is_private && network_.poll(transport_) && condition()); },
      network_.engine());
}

// This is no wait for a result, so it neither hurries the other flows nor ends the burst.
void Outbox::wait_for_room(Guard &guard, auto &&condition) {
  transmit(guard);
  guard.unlock();
  if (Outbox *other = exchange_latest(nullptr); other && other != this)
    other->hurry();
  wait(condition);
  exchange_latest(this);
  guard.lock();
}

Outbox::Route Outbox::choose_route(WorldPe pe, bool prefers_host) {
  const Hosts::Seat seat = hosts_.seat_of(pe);
  const bool is_to_host = prefers_host || busy_flow_to_host_of(pe);
  if (is_to_host && to_hosts_.empty())
    to_hosts_ = std::vector<Flow>(hosts_.count());
  Flow &flow = is_to_host ? to_hosts_[seat.host] : to_pes_[pe];
  if (!flow.outbox) {
    flow.outbox = this;
    flow.fences_seen = fences_;
    flow.host = seat.host;
    flow.partner = hosts_.partner_on(seat.host);
    flow.is_to_host = is_to_host;
  }
  return {&flow, seat.target};
}

Flow *Outbox::busy_flow_to_host_of(WorldPe pe) {
  Flow *flow = busy_to_hosts_.empty() ? nullptr : &to_hosts_[hosts_.seat_of(pe).host];
  return flow && flow->is_busy ? flow : nullptr;
}

// A record for its own PE cannot join the host's flow, nor pass it. Meanwhile every other operation
// on that host waits too, or they could keep the flow busy for ever. Returns whether it has waited.
bool Outbox::wait_for_hosts_flow(Guard &guard, WorldPe pe, unsigned needs) {
  const int own = needs & own_pe ? 1 : 0;
  Flow *flow = own + awaiting_own_pe_ > 0 ? busy_flow_to_host_of(pe) : nullptr;
  if (!flow)
    return false;
  send_now(*flow);
  const Ticket all{flow, flow->begun};
  awaiting_own_pe_ += own;
  wait_for_room(guard, [&] { return all.is_done(); });
  awaiting_own_pe_ -= own;
  return true;
}

Outbox::Route Outbox::prepare_record(Guard &guard, WorldPe pe, std::size_t size, std::size_t read,
                                     unsigned needs) {
  for (;;) {
    if (needs & own_pe)
      burst_ = {};
    else
      burst_.note(pe, hosts_);

    if (wait_for_hosts_flow(guard, pe, needs))
      continue;

    Route route = choose_route(pe, burst_.wants_host_batches());
    Flow &flow = *route.flow;
    route.is_hasty = note_fences(flow) || needs & haste;
    if (flow.filling && !flow.filling.has_room(size, read))
      send_now(flow);
    if (!flow.filling && flow.unfinished_batches() >= most_batches_in_flow) {
      const Ticket oldest{&flow, {flow.finished().batches + 1, 0}};
      wait_for_room(guard, [&] { return oldest.is_done(); });
      continue;
    }
    if (!flow.filling && batch_count_ >= most_batches) {
      if (Flow *oldest = held_.front())
        send_now(*oldest);
      wait_for_room(guard, [&] { return batch_count_ < most_batches; });
      continue;
    }

    if (!flow.filling)
      begin_batch(flow, pe);
    if (needs & earlier_rma)
      queue_flushes(flow);
    flow.filling->needs_own_pe |= (needs & own_pe) != 0;
    flow.filling->follows_rma =
        std::max(flow.filling->follows_rma, needs & earlier_rma ? flow.begun.rma : flow.fenced.rma);
    last_pe_ = pe;
    last_route_ = route;
    return route;
  }
}

void Outbox::finish_record(Guard &guard, Route route) {
  if (route.is_hasty && route.flow->unfinished_batches() <= few_batches)
    seal(*route.flow);
  advance(*route.flow);
  has_burst_.store(true, relaxed);
  exchange_latest(this);
  transmit(guard);
}

void Outbox::begin_batch(Flow &flow, WorldPe pe) {
  mark_busy(flow);
  Batch &batch = network_.batches().append_to(flow.queued);
  batch.owner = &flow;
  batch.follows_rma = 0;
  batch.needs_own_pe = false;
  flow.filling = Batch::Writer(batch);
  flow.first_pe = pe;
  flow.has_other_pes = false;
  ++flow.begun.batches;
  batch_count_.store(batch_count_.load(relaxed) + 1, relaxed);
  if (flow.is_to_host ? burst_.wants_host_batches()
                      : pe != flow.partner && !network_.has_stream_to(pe)) {
    flow.held_since = Clock::now();
    held_.push_back(flow);
    if (held_count_++ == 0)
      network_.note_holding(true);
  }
}

void Outbox::seal(Flow &flow) {
  if (!flow.filling)
    return;
  flow.filling->sole_pe = flow.has_other_pes ? std::nullopt : std::optional(flow.first_pe);
  flow.filling.close();
  if (!std::exchange(flow.held_since, std::nullopt))
    return;
  held_.erase(flow);
  if (--held_count_ == 0)
    network_.note_holding(false);
}

void Outbox::send_now(Flow &flow) {
  seal(flow);
  advance(flow);
}

// A flow learns of a fence at its next operation. Returns whether there has been one.
bool Outbox::note_fences(Flow &flow) {
  const std::uint32_t fences = fences_.load(relaxed);
  if (std::exchange(flow.fences_seen, fences) == fences)
    return false;
  queue_flushes(flow);
  flow.fenced = flow.begun;
  return true;
}

Ticket Outbox::start(const Rma &rma, unsigned needs) {
  Guard guard(lock_);
  Flow *flow = nullptr;
  for (;;) {
    if (wait_for_hosts_flow(guard, rma.pe, needs))
      continue;
    flow = choose_route(rma.pe, false).flow;
    const bool is_flow_full = flow->unfinished_rma.size() >= most_rma_in_flow;
    if (!is_flow_full && rma_count_ < most_rma)
      break;
    const Ticket oldest{flow, {0, flow->finished().rma + 1}};
    wait_for_room(guard, [&] { return is_flow_full ? oldest.is_done() : rma_count_ < most_rma; });
  }

  note_fences(*flow);
  if (needs & earlier_rma) {
    queue_flushes(*flow);
    flow->fenced.rma = flow->begun.rma;
  }
  // A record that joined it later could follow this operation, which follows the batch.
  if (flow->fenced.batches == flow->begun.batches)
    seal(*flow);
  queue_rma(*flow, rma);
  const Ticket ticket{flow, {0, flow->begun.rma}};
  if (rma.kind == Rma::Kind::put && transport_.capabilities.acknowledges_early &&
      std::ranges::count(flow->unflushed, rma.pe) == 0)
    flow->unflushed.push_back(rma.pe);
  advance(*flow);

  if (Flow::QueuedRma &queued = flow->unfinished_rma.back();
      flow->next_rma != flow->unfinished_rma.end() && rma.kind == Rma::Kind::put && rma.is_buffered)
    queued.rma.local = queued.copy = {rma.local.begin(), rma.local.end()};
  const bool polls = ++rma_started_ % rma_per_poll == 0 && rma_count_ > 1;
  transmit(guard);
  guard.unlock();
  if (polls)
    poll();
  else
    transport_.note_attention(Clock::now());
  return ticket;
}

void Outbox::queue_rma(Flow &flow, const Rma &rma) {
  mark_busy(flow);
  const auto added = flow.unfinished_rma.emplace(flow.unfinished_rma.end(), flow, rma);
  if (flow.next_rma == flow.unfinished_rma.end())
    flow.next_rma = added;
  ++flow.begun.rma;
  rma_count_.store(rma_count_.load(relaxed) + 1, relaxed);
}

// A flush follows its puts at once, so a put and a quiet still take one round trip.
void Outbox::queue_flushes(Flow &flow) {
  for (const WorldPe pe : flow.unflushed)
    queue_rma(flow, {Rma::Kind::flush, pe});
  flow.unflushed.clear();
}

Ticket Outbox::flush(Ticket ticket) {
  if (!ticket.flow || !transport_.capabilities.acknowledges_early)
    return ticket;
  Guard guard(lock_);
  queue_flushes(*ticket.flow);
  ticket.counts.rma = ticket.flow->begun.rma;
  advance(*ticket.flow);
  transmit(guard);
  return ticket;
}

void Outbox::mark_busy(Flow &flow) {
  if (std::exchange(flow.is_busy, true))
    return;
  if (busy_count_++ == 0)
    next_poll_.store(Clock::now() + poll_interval_per_flow, relaxed);
  (flow.is_to_host ? busy_to_hosts_ : busy_to_pes_).push_back(flow);
  if (!flow.is_to_host)
    return;
  for (Flow *earlier = busy_to_pes_.front(); earlier; earlier = busy_to_pes_.after(*earlier))
    if (earlier->host == flow.host) {
      earlier->successor = &flow;
      ++flow.predecessors;
      seal(*earlier);
      send_due_batches(*earlier);
    }
  last_pe_ = WorldPe{-1};
}

// Starts what may start, after anything has changed in the flow.
void Outbox::advance(Flow &flow) { // NOLINT(misc-no-recursion): a successor has none.
  if (flow.predecessors > 0 || !flow.is_busy)
    return;
  if (flow.unfinished_rma.empty())
    queue_flushes(flow);
  for (auto &next = flow.next_rma;
       next != flow.unfinished_rma.end() && flow.has_reached(next->follows); ++next)
    transport_.start(next->rma, *next);
  send_due_batches(flow);

  if (flow.finished() != flow.begun)
    return;
  flow.is_busy = false;
  (flow.is_to_host ? busy_to_hosts_ : busy_to_pes_).erase(flow);
  --busy_count_;
  if (Flow *successor = std::exchange(flow.successor, nullptr)) {
    --successor->predecessors;
    advance(*successor);
  }
}

void Outbox::send_due_batches(Flow &flow) {
  while (!flow.queued.empty()) {
    const Batch &batch = flow.queued.front();
    const bool has_in_flight = flow.unfinished_batches() > flow.queued.size();
    if (flow.filling && flow.queued.size() == 1) {
      if (has_in_flight || flow.held_since)
        return;
      seal(flow);
    }

    // A lone operation goes straight to its PE, which may be polling while the partner computes.
    const bool is_for_partner =
        !batch.needs_own_pe &&
        (!batch.sole_pe || (has_in_flight ? flow.receiver == flow.partner : burst_.scatters()));
    const WorldPe receiver = is_for_partner ? flow.partner : *batch.sole_pe;
    if (!flow.has_reached({0, batch.follows_rma}) || (has_in_flight && receiver != flow.receiver))
      return;
    flow.receiver = receiver;
    to_transmit_.push_back(&network_.stream_to(flow.receiver));
    to_transmit_.back()->enqueue_first(flow.queued);
  }
}

void Outbox::transmit(Guard &guard) {
  while (!to_transmit_.empty()) {
    Stream &stream = *to_transmit_.back();
    to_transmit_.pop_back();
    guard.unlock();
    stream.transmit();
    guard.lock();
  }
}

// Release: the counts hand fetched data to whoever holds a ticket.
void Flow::on_batch_finished() {
  Outbox &owner = *outbox; // This flow may be freed as soon as the lock is released.
  Outbox::Guard guard(owner.lock_);
  batches_finished.store(finished().batches + 1, std::memory_order_release);
  owner.batch_count_.store(owner.batch_count_.load(Outbox::relaxed) - 1, Outbox::relaxed);
  owner.advance(*this);
  owner.transmit(guard);
}

void Flow::QueuedRma::on_complete() {
  Flow &parent = flow; // This object may go first.
  Outbox &owner = *parent.outbox;
  Outbox::Guard guard(owner.lock_);
  is_complete = true;
  for (auto &all = parent.unfinished_rma; !all.empty() && all.front().is_complete;
       all.pop_front()) {
    parent.rma_finished.store(parent.finished().rma + 1, std::memory_order_release);
    owner.rma_count_.store(owner.rma_count_.load(Outbox::relaxed) - 1, Outbox::relaxed);
  }
  owner.advance(parent);
  owner.transmit(guard);
}

bool Outbox::poll() {
  const bool found_work = &transport_ != &network_.transport() && network_.poll(transport_);
  return network_.poll(network_.transport()) || found_work;
}

void Outbox::keep_up() {
  const auto now = Clock::now();
  network_.transport().note_attention(now);
  if (now < next_poll_.load(relaxed))
    return;
  network_.catch_up();
  const auto flows = static_cast<Clock::rep>(busy_count_);
  next_poll_ = Clock::now() + std::min(poll_interval_per_flow * flows, longest_poll_interval);
}

void Outbox::send_held(std::optional<Clock::time_point> now) {
  if (!has_batches())
    return;
  Guard guard(lock_);
  const auto longest = network_.holding_time_per_host * Clock::rep(held_count_ + 4);
  while (Flow *oldest = held_.front()) {
    if (now && *now - *oldest->held_since < longest)
      break;
    send_now(*oldest);
  }
  transmit(guard);
}

std::vector<Flow *> Outbox::busy_flows() const {
  std::vector<Flow *> flows;
  flows.reserve(busy_count_);
  for (Flow *first : {busy_to_pes_.front(), busy_to_hosts_.front()})
    for (Flow *flow = first; flow; flow = flow->among_busy.next)
      flows.push_back(flow);
  return flows;
}

void Outbox::hurry() {
  if (!has_burst_.load(relaxed))
    return;
  Guard guard(lock_);
  has_burst_.store(false, relaxed);
  for (Flow *first : {busy_to_pes_.front(), busy_to_hosts_.front()})
    for (Flow *flow = first; flow; flow = flow->among_busy.next)
      if (flow->filling) // Then it stays busy.
        send_now(*flow);
  burst_.end();
  last_pe_ = WorldPe{-1};
  transmit(guard);
}

void Outbox::hurry_latest() {
  if (latest_outbox)
    latest_outbox->hurry();
}

void Outbox::wait_for(Ticket ticket) {
  if (ticket.counts.batches > 0)
    hurry();
  wait([&] { return ticket.is_done(); });
}

void Outbox::wait_for_all(Guard &guard, const std::vector<Flow *> &flows, bool includes_batches) {
  std::vector<Ticket> tickets;
  tickets.reserve(flows.size());
  for (Flow *flow : flows) {
    if (includes_batches) {
      queue_flushes(*flow);
      send_now(*flow);
    }
    tickets.push_back({flow, {includes_batches ? flow->begun.batches : 0, flow->begun.rma}});
  }
  transmit(guard);
  guard.unlock();
  hurry();
  for (const Ticket ticket : tickets)
    wait([&] { return ticket.is_done(); });
}

void Outbox::quiet() {
  if (is_quiet())
    return hurry();
  Guard guard(lock_);
  wait_for_all(guard, busy_flows(), true);
}

void Outbox::quiet(std::span<const WorldPe> pes) {
  Guard guard(lock_);
  std::vector<Flow *> flows;
  for (const WorldPe pe : pes) {
    if (const auto found = to_pes_.find(pe); found != to_pes_.end())
      flows.push_back(&found->second);
    if (Flow *to_host = busy_flow_to_host_of(pe))
      flows.push_back(to_host);
  }
  wait_for_all(guard, flows, true);
}

void Outbox::complete_rma() {
  Guard guard(lock_);
  if (rma_count_ > 0)
    wait_for_all(guard, busy_flows(), false);
}

void Outbox::clear() {
  const Guard guard(lock_);
  if (!is_quiet())
    return;
  ++clearings_;
  decltype(to_pes_)().swap(to_pes_);
  decltype(to_hosts_)().swap(to_hosts_);
  burst_ = {};
  last_pe_ = WorldPe{-1};
}

bool Outbox::is_done(Ticket ticket, std::uint64_t clearings_before) {
  const Guard guard(lock_);
  return clearings_ != clearings_before || ticket.is_done();
}

} // namespace weft::fabric
