#include "rma/outbox.hpp"

namespace weft::rma {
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

Outbox::Outbox(progress::Engine &engine, fabric::Network &network, Transport &transport)
    : Flows(engine, network, transport), hosts_(network.hosts()) {}

Outbox::~Outbox() {
  if (latest_outbox == this)
    latest_outbox = nullptr;
}

void Outbox::wait(auto &&condition) {
  const bool is_private = &transport != &network.transport();
  wait_until([&] { return condition() || (is_private && network.poll(transport) && condition()); },
             network.engine());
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

Outbox::Slot Outbox::choose_slot(WorldPe pe, bool prefers_host) {
  const fabric::Hosts::Seat seat = hosts_.seat_of(pe);
  const bool is_to_host = prefers_host || busy_flow_to_host_of(pe);
  if (is_to_host && to_hosts_.empty())
    to_hosts_ = std::vector<Flow>(hosts_.count());
  Flow &flow = is_to_host ? to_hosts_[seat.host] : to_pes_[pe];
  if (!flow.flows) {
    flow.flows = this;
    flow.fences_seen = fences_;
    flow.host = seat.host;
    flow.partner = hosts_.partner_on(seat.host);
    flow.is_to_host = is_to_host;
  }
  return {&flow, seat.target};
}

Flow *Outbox::busy_flow_to_host_of(WorldPe pe) {
  Flow *flow = busy_to_hosts.empty() ? nullptr : &to_hosts_[hosts_.seat_of(pe).host];
  return flow && flow->is_busy ? flow : nullptr;
}

// A record for its own PE cannot join the host's flow, nor pass it. Meanwhile every other operation
// on that host waits too, or they could keep the flow busy for ever. Returns whether it has waited.
bool Outbox::wait_for_hosts_flow(Guard &guard, WorldPe pe, unsigned needs) {
  const int own = needs & own_pe ? 1 : 0;
  Flow *flow = own + awaiting_own_pe_ > 0 ? busy_flow_to_host_of(pe) : nullptr;
  if (!flow)
    return false;
  flow->send_now();
  const Ticket all{flow, flow->begun};
  awaiting_own_pe_ += own;
  wait_for_room(guard, [&] { return all.is_done(); });
  awaiting_own_pe_ -= own;
  return true;
}

Outbox::Slot Outbox::prepare_record(Guard &guard, WorldPe pe, std::size_t size, std::size_t read,
                                    unsigned needs) {
  for (;;) {
    if (needs & own_pe)
      burst = {};
    else
      burst.note(pe, hosts_);

    if (wait_for_hosts_flow(guard, pe, needs))
      continue;

    Slot slot = choose_slot(pe, burst.wants_host_batches());
    Flow &flow = *slot.flow;
    slot.is_hasty = flow.note_fences(fences_) || needs & haste;
    if (flow.filling && !flow.filling.has_room(size, read))
      flow.send_now();
    if (!flow.filling && flow.unfinished_batches() >= most_batches_in_flow) {
      const Ticket oldest{&flow, {flow.finished().batches + 1, 0}};
      wait_for_room(guard, [&] { return oldest.is_done(); });
      continue;
    }
    if (!flow.filling && batch_count >= most_batches) {
      if (auto *oldest = static_cast<Flow *>(hold.oldest()))
        oldest->send_now();
      wait_for_room(guard, [&] { return batch_count < most_batches; });
      continue;
    }

    if (!flow.filling)
      flow.begin_batch(pe, size, read > 0);
    if (needs & earlier_rma)
      flow.queue_flushes();
    flow.filling->needs_own_pe |= (needs & own_pe) != 0;
    flow.filling->follows_rma =
        std::max(flow.filling->follows_rma, needs & earlier_rma ? flow.begun.rma : flow.fenced.rma);
    last_pe = pe;
    last_slot_ = slot;
    return slot;
  }
}

void Outbox::finish_record(Guard &guard, Slot slot) {
  if (slot.is_hasty && slot.flow->unfinished_batches() <= few_batches)
    slot.flow->seal();
  slot.flow->advance();
  has_burst_.store(true, relaxed);
  exchange_latest(this);
  transmit(guard);
}

Ticket Outbox::start(const Rma &rma, unsigned needs) {
  Guard guard(lock);
  Flow *flow = nullptr;
  for (;;) {
    if (wait_for_hosts_flow(guard, rma.pe, needs))
      continue;
    flow = choose_slot(rma.pe, false).flow;
    const bool is_flow_full = flow->unfinished_rma.size() >= most_rma_in_flow;
    if (!is_flow_full && rma_count < most_rma)
      break;
    const Ticket oldest{flow, {0, flow->finished().rma + 1}};
    wait_for_room(guard, [&] { return is_flow_full ? oldest.is_done() : rma_count < most_rma; });
  }

  flow->note_fences(fences_);
  if (needs & earlier_rma) {
    flow->queue_flushes();
    flow->fenced.rma = flow->begun.rma;
  }
  // A record that joined it later could follow this operation, which follows the batch.
  if (flow->fenced.batches == flow->begun.batches)
    flow->seal();
  flow->queue_rma(rma);
  const Ticket ticket{flow, {0, flow->begun.rma}};
  flow->advance();

  if (Flow::QueuedRma &queued = flow->unfinished_rma.back();
      flow->next_rma != flow->unfinished_rma.end() && rma.kind == Rma::Kind::put && rma.is_buffered)
    queued.rma.local = queued.copy = {rma.local.begin(), rma.local.end()};
  const bool polls = ++rma_started_ % rma_per_poll == 0 && rma_count > 1;
  transmit(guard);
  guard.unlock();
  if (polls)
    poll();
  else
    network.note_attention(transport, Clock::now());
  return ticket;
}

Ticket Outbox::flush(Ticket ticket) {
  if (!ticket.flow || !transport.capabilities.acknowledges_early)
    return ticket;
  Guard guard(lock);
  ticket.flow->queue_flushes();
  ticket.counts.rma = ticket.flow->begun.rma;
  ticket.flow->advance();
  transmit(guard);
  return ticket;
}

bool Outbox::poll() {
  const bool found_work = &transport != &network.transport() && network.poll(transport);
  return network.poll(network.transport()) || found_work;
}

void Outbox::keep_up() {
  const auto now = Clock::now();
  network.note_attention(network.transport(), now);
  if (now < std::max(next_poll_.load(relaxed), busy_since.load(relaxed) + poll_interval_per_flow))
    return;
  network.catch_up();
  const auto flows = static_cast<Clock::rep>(busy_count);
  next_poll_ = Clock::now() + std::min(poll_interval_per_flow * flows, longest_poll_interval);
}

std::vector<Flow *> Outbox::busy_flows() const {
  std::vector<Flow *> flows;
  flows.reserve(busy_count);
  for (Flow *first : {busy_to_pes.front(), busy_to_hosts.front()})
    for (Flow *flow = first; flow; flow = flow->among_busy.next)
      flows.push_back(flow);
  return flows;
}

void Outbox::hurry() {
  if (!has_burst_.load(relaxed))
    return;
  Guard guard(lock);
  has_burst_.store(false, relaxed);
  for (Flow *flow : busy_flows())
    if (flow->filling)
      flow->send_now();
  burst.end();
  until_glance_ = records_per_glance;
  last_pe = WorldPe{-1};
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

std::vector<Ticket> Outbox::hurry_all(Guard &guard, const std::vector<Flow *> &flows,
                                      bool includes_batches) {
  std::vector<Ticket> tickets;
  tickets.reserve(flows.size());
  for (Flow *flow : flows) {
    if (includes_batches) {
      flow->queue_flushes();
      flow->send_now();
    }
    tickets.push_back({flow, {includes_batches ? flow->begun.batches : 0, flow->begun.rma}});
  }
  transmit(guard);
  guard.unlock();
  hurry();
  return tickets;
}

void Outbox::wait_for_all(Guard &guard, const std::vector<Flow *> &flows, bool includes_batches) {
  for (const Ticket ticket : hurry_all(guard, flows, includes_batches))
    wait([&] { return ticket.is_done(); });
}

std::vector<Ticket> Outbox::start_quiet() {
  Guard guard(lock);
  return hurry_all(guard, busy_flows(), true);
}

void Outbox::quiet() {
  if (is_quiet())
    return hurry();
  Guard guard(lock);
  wait_for_all(guard, busy_flows(), true);
}

void Outbox::quiet(std::span<const WorldPe> pes) {
  Guard guard(lock);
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
  Guard guard(lock);
  if (rma_count > 0)
    wait_for_all(guard, busy_flows(), false);
}

void Outbox::clear() {
  const Guard guard(lock);
  if (!is_quiet())
    return;
  ensure(batch_count + rma_count + hold.count() == 0, "a quiet outbox has nothing unfinished");
  ++clearings_;
  decltype(to_pes_)().swap(to_pes_);
  decltype(to_hosts_)().swap(to_hosts_);
  burst = {};
  last_pe = WorldPe{-1};
}

bool Outbox::is_done(Ticket ticket, std::uint64_t clearings_before) {
  const Guard guard(lock);
  return clearings_ != clearings_before || ticket.is_done();
}

} // namespace weft::rma
