#include "fabric/ofi/endpoint.hpp"

#include <mutex>
#include <utility>

namespace weft::fabric {
namespace {

using Kind = Operation::Kind;

constexpr std::size_t receives = 32;
constexpr std::size_t worth_gathering = 1_KiB;

// psm3 and opx give their transmit queues' size as SIZE_MAX. rxm pins another pool beyond this.
constexpr std::size_t most_slots = 1024;

// A read's response has a 16-byte header, so the target's kernel copies page-aligned data to 16
// bytes past a page's start. AMD's Zen 3 is several times slower at a string copy to just beyond
// the source's place in its page. Starting further into the page avoids that.
std::size_t rotation_for_read(std::uint64_t address, std::size_t size) {
  return address % 4_KiB == 0 && size > bounce_size ? 128 : 0;
}

} // namespace

Endpoint::Endpoint(const Domain &domain, Events &events, RawEndpoint raw)
    : domain_(domain), events_(events), raw_(std::move(raw)),
      gathers_(domain.traits().uses_sockets && !domain.needs_registered_buffers() &&
               domain.info().tx_attr->iov_limit > 1 && domain.info().tx_attr->rma_iov_limit > 1),
      operations_(domain, bounce_size), large_operations_(domain, domain.largest_message()),
      free_slots_(static_cast<long>(std::clamp(domain.info().tx_attr->size, 2UL, most_slots))) {
  // Whatever can throw comes first: once a receive is posted, its buffer must outlive the endpoint.
  const bool is_main = raw_.role() == Role::main;
  operations_.reserve(1, raw_.transmitter());
  pool_for(domain.largest_message()).reserve(is_main ? receives : 0, raw_.transmitter());
  for (std::size_t posted = 0; is_main && posted < receives; ++posted) {
    Operation &op = prepare(Kind::receive, {WorldPe{}, FI_ADDR_UNSPEC}, domain.largest_message());
    op.local = op.buffer;
    post_receive(op);
  }
}

void Endpoint::start(const Rma &rma, const Remote &remote, Transport::Callback &callback) {
  constexpr Kind kinds[] = {Kind::write, Kind::read, Kind::atomic, Kind::read};
  Operation &op = prepare(kinds[static_cast<int>(rma.kind)], remote);
  op.callback = &callback;
  // With weaker completions, providers report a write before it has landed.
  op.flags = op.kind == Kind::read ? 0 : FI_DELIVERY_COMPLETE;
  op.local = op.buffer.first(rma.is_buffered ? rma.local.size() : 0);

  if (rma.kind == Rma::Kind::flush) {
    // A NIC serves a read only when the connection's earlier writes are in memory.
    op.local = op.buffer.first(1);
  } else if (rma.kind == Rma::Kind::atomic) {
    op.atomic = rma.atomic;
    op.local = op.buffer.first(rma.atomic.width);
    op.result = rma.fetched;
  } else if (!rma.is_buffered) {
    op.local = rma.local;
    op.descriptor = rma.descriptor;
    if (gathers_ && op.kind == Kind::read)
      op.rotation = rotation_for_read(remote.address, rma.local.size());
  } else if (rma.kind == Rma::Kind::get) {
    op.result = rma.local.data();
  } else {
    std::ranges::copy(rma.local, op.local.begin());
    if (domain_.protocols().choose(rma.local.size()) == Protocol::inject)
      op.flags |= FI_INJECT;
  }
  submit(op);
}

void Endpoint::send(const Remote &to, Bytes head, std::initializer_list<Bytes> parts, Bytes lent) {
  const bool is_gathered = gathers_ && lent.size() > worth_gathering;
  std::size_t copied = head.size() + (is_gathered ? 0 : lent.size());
  for (const Bytes part : parts)
    copied += part.size();
  Operation &op = prepare(Kind::send, to, copied);
  op.flags = FI_INJECT_COMPLETE;
  std::byte *end = std::copy_n(head.data(), head.size(), op.buffer.data());
  for (const Bytes part : parts)
    end = std::copy_n(part.data(), part.size(), end);
  if (is_gathered)
    op.lent = lent;
  else
    end = std::copy_n(lent.data(), lent.size(), end);
  op.local = {op.buffer.data(), end};
  submit(op);
}

Operation &Endpoint::prepare(Kind kind, const Remote &remote, std::size_t buffer_size) try {
  const std::lock_guard guard(lock_);
  Operation &op = pool_for(buffer_size).take(raw_.transmitter());
  op.kind = kind;
  op.remote = remote;
  op.flags = 0;
  op.descriptor = op.buffer_descriptor;
  op.lent = {};
  op.rotation = 0;
  op.result = nullptr;
  op.callback = nullptr;
  return op;
} catch (const Error &error) { // In the middle of a transfer, no caller can return a failure.
  fail("libfabric", "no more buffers: {}", error.what());
}

void Endpoint::submit(Operation &op) {
  ++in_flight_;
  const std::lock_guard guard(lock_);
  if (backlog_.contains(op.remote.endpoint) || !try_post(op))
    backlog_[op.remote.endpoint].push_back(&op);
}

bool Endpoint::try_post(Operation &op) {
  const bool transmits = op.kind != Kind::receive;
  // A PE holds no more of the transmit queue than is left free, so a stopped one cannot fill it.
  if (!raw_.transmitter() || (transmits && slots_of(op.remote.pe) >= free_slots_))
    return false;
  const auto guard = domain_.serialise();
  const ssize_t result = op.post(transmits ? raw_.transmitter() : raw_.receiver());
  if (transmits && result == 0)
    take_slots(op.remote.pe, 1);
  // A link that is down may come back. The lifelines decide how long to wait for that.
  const bool is_busy =
      result == -FI_EAGAIN || (result == -FI_ENOSPC && domain_.traits().is_busy_with_enospc) ||
      (domain_.traits().uses_sockets && (result == -FI_ENETUNREACH || result == -FI_EHOSTUNREACH));
  if (result < 0 && !is_busy) {
    failure_ = {transmits ? std::optional(op.remote.pe) : std::nullopt,
                library().strerror(static_cast<int>(-result))};
    return true;
  }
  return result == 0;
}

int &Endpoint::slots_of(WorldPe pe) {
  if (number(pe) >= std::ssize(slots_by_pe_)) [[unlikely]]
    slots_by_pe_.resize(number(pe) + 1);
  return slots_by_pe_[number(pe)];
}

void Endpoint::take_slots(WorldPe pe, int count) {
  slots_of(pe) += count;
  free_slots_ -= count;
}

// One that is turned away counts as in flight, so that somebody keeps polling until it is posted.
void Endpoint::post_receive(Operation &op) {
  if (try_post(op))
    return;
  backlog_[op.remote.endpoint].push_back(&op);
  ++in_flight_;
}

// A peer that is stopped, or still connecting, must not hold up the others.
void Endpoint::retry_backlog() {
  for (auto &[peer, queue] : backlog_)
    for (; !queue.empty() && try_post(*queue.front()); queue.pop_front())
      if (queue.front()->kind == Kind::receive)
        --in_flight_;
  std::erase_if(backlog_, [](const auto &entry) { return entry.second.empty(); });
}

Transport::Callback *Endpoint::finish(Operation &op) {
  if (op.result)
    std::memcpy(op.result, op.local.data(), op.local.size());
  take_slots(op.remote.pe, -1);
  pool_for(op.buffer.size()).give_back(op);
  --in_flight_;
  return op.callback;
}

// The operation is left unfinished: it may be reported twice, and the job is about to end.
void Endpoint::read_failure() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(raw_.queue(), &entry, 0) != 1)
    return;
  failure_ = {std::nullopt, library().strerror(std::abs(entry.err))};
  // Some providers leave their own context in the entry.
  for (const OperationPool *pool : {&operations_, &large_operations_})
    if (const Operation *op = pool->find(entry.op_context); op && op->kind != Kind::receive)
      failure_->peer = op->remote.pe;
}

ssize_t Endpoint::read_completions(std::span<fi_cq_msg_entry> entries) {
  const auto guard = domain_.serialise();
  return fi_cq_read(raw_.queue(), entries.data(), entries.size());
}

bool Endpoint::poll() {
  std::array<fi_cq_msg_entry, 16> entries;
  std::array<Transport::Callback *, entries.size()> callbacks;
  std::size_t arrivals = 0;
  std::size_t completions = 0;

  std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || !raw_.transmitter())
    return false;
  const ssize_t count = read_completions(entries);
  if (count == -FI_EAVAIL)
    read_failure();
  else if (count < 0 && count != -FI_EAGAIN && count != -FI_EINTR)
    failure_ = {std::nullopt, library().strerror(static_cast<int>(-count))};
  for (const fi_cq_msg_entry &entry : std::span(entries).first(std::max<ssize_t>(count, 0))) {
    if (auto &op = *static_cast<Operation *>(entry.op_context); op.kind == Kind::receive)
      entries[arrivals++] = entry;
    else if (Transport::Callback *callback = finish(op))
      callbacks[completions++] = callback;
  }
  if (!backlog_.empty())
    retry_backlog();
  const auto failure = std::exchange(failure_, std::nullopt);
  guard.unlock();

  for (Transport::Callback *callback : std::span(callbacks).first(completions))
    callback->on_complete();
  for (const fi_cq_msg_entry &entry : std::span(entries).first(arrivals)) {
    auto &op = *static_cast<Operation *>(entry.op_context);
    events_.on_message(op.local.first(entry.len));
    const std::lock_guard again(lock_);
    post_receive(op);
  }
  if (failure)
    events_.on_failure(failure->peer, failure->reason);
  return count > 0;
}

Transport::Sleep Endpoint::prepare_to_sleep() {
  using Sleep = Transport::Sleep;
  if (raw_.wait_descriptor() < 0)
    return {Sleep::by_naps};
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard)
    return {Sleep::is_in_use};
  if (!raw_.arm(domain_))
    return {Sleep::has_work};
  return {Sleep::on_descriptors, {raw_.wait_descriptor(), -1}};
}

void Endpoint::close() {
  const std::lock_guard guard(lock_);
  // Memory that is bound to an endpoint must be released before it, and other memory after.
  if (domain_.demands(FI_MR_ENDPOINT)) {
    operations_.deregister();
    large_operations_.deregister();
  }
  raw_.close();
}

} // namespace weft::fabric
