#include "fabric/endpoint.hpp"

#include <mutex>
#include <utility>

namespace weft::fabric {
namespace {

using Kind = Operation::Kind;

constexpr std::size_t receives = 32;

// psm3 and opx give their transmit queues' size as SIZE_MAX. rxm pins another pool beyond this.
constexpr std::size_t most_slots = 1024;

} // namespace

Endpoint::Endpoint(const Domain &domain, Events &events, RawEndpoint raw)
    : domain_(domain), events_(events), raw_(std::move(raw)), operations_(domain),
      free_slots_(static_cast<long>(std::clamp(domain.info().tx_attr->size, 2UL, most_slots))) {
  // Whatever can throw comes first: once a receive is posted, its buffer must outlive the endpoint.
  const std::size_t count = raw_.role() == Role::main ? receives : receives / 4;
  operations_.reserve(count, raw_.transmitter());
  for (std::size_t posted = 0; posted < count; ++posted) {
    Operation &op = prepare(Kind::receive, {WorldPe{}, FI_ADDR_UNSPEC}, nullptr);
    op.local = op.buffer;
    post_receive(op);
  }
}

void Endpoint::write_copy(const Remote &to, Bytes source, Pending &pending) {
  Operation &op = prepare(Kind::write, to, &pending);
  // With weaker completions, providers report a write before it has landed.
  op.flags = FI_DELIVERY_COMPLETE;
  if (domain_.protocols().choose(source.size()) == Protocol::inject)
    op.flags |= FI_INJECT;
  op.local = {op.buffer.begin(), std::copy_n(source.data(), source.size(), op.buffer.data())};
  start(op);
}

void Endpoint::read_copy(MutableBytes dest, const Remote &from, Pending &pending) {
  Operation &op = prepare(Kind::read, from, &pending);
  op.local = std::span(op.buffer).first(dest.size());
  op.result = dest.data();
  start(op);
}

void Endpoint::write(const Remote &to, LocalBuffer source, Pending &pending) {
  Operation &op = prepare(Kind::write, to, &pending);
  op.flags = FI_DELIVERY_COMPLETE;
  op.use(source);
  start(op);
}

void Endpoint::read(LocalBuffer dest, const Remote &from, Pending &pending) {
  Operation &op = prepare(Kind::read, from, &pending);
  op.use(dest);
  start(op);
}

// A card serves a read only when the connection's earlier writes are in memory.
void Endpoint::flush(const Remote &readable, Pending &pending) {
  Operation &op = prepare(Kind::read, readable, &pending);
  op.local = std::span(op.buffer).first(1);
  start(op);
}

void Endpoint::atomic(const Remote &at, const Atomic &atomic, void *fetched, Pending &pending) {
  Operation &op = prepare(Kind::atomic, at, &pending);
  op.flags = FI_DELIVERY_COMPLETE;
  op.atomic = atomic;
  op.local = std::span(op.buffer).first(atomic.width);
  op.result = fetched;
  start(op);
}

void Endpoint::send(const Remote &to, std::initializer_list<Bytes> parts, Pending *delivered) {
  Operation &op = prepare(Kind::send, to, delivered);
  op.flags = delivered ? FI_DELIVERY_COMPLETE : FI_INJECT_COMPLETE;
  std::byte *end = op.buffer.data();
  for (const Bytes part : parts)
    end = std::copy_n(part.data(), part.size(), end);
  op.local = {op.buffer.data(), end};
  start(op);
}

Operation &Endpoint::prepare(Kind kind, const Remote &remote, Pending *pending) try {
  const std::lock_guard guard(lock_);
  Operation &op = operations_.take(raw_.transmitter());
  op.kind = kind;
  op.remote = remote;
  op.flags = 0;
  op.descriptor = op.buffer_descriptor;
  op.result = nullptr;
  op.pending = pending;
  return op;
} catch (const Error &error) { // In the middle of a transfer, no caller can return a failure.
  fail("libfabric", "no more buffers: {}", error.what());
}

void Endpoint::start(Operation &op) {
  if (op.pending)
    op.pending->add();
  ++in_flight_;
  {
    const std::lock_guard guard(lock_);
    if (is_backlogged(op.remote) || !try_post(op))
      backlog_.push_back(&op);
  }
  events_.on_start();
}

bool Endpoint::is_backlogged(const Remote &peer) const {
  return std::any_of(backlog_.rbegin(), backlog_.rend(),
                     [&](const Operation *op) { return op->remote.endpoint == peer.endpoint; });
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
  const bool is_busy =
      result == -FI_EAGAIN || (result == -FI_ENOSPC && domain_.traits().is_busy_with_enospc);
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
  backlog_.push_back(&op);
  ++in_flight_;
}

void Endpoint::retry_backlog() {
  // A peer that is stopped, or still connecting, must not hold up the others.
  std::vector<fi_addr_t> busy;
  std::erase_if(backlog_, [&](Operation *op) {
    if (std::ranges::count(busy, op->remote.endpoint) > 0)
      return false;
    const bool is_posted = try_post(*op);
    if (!is_posted)
      busy.push_back(op->remote.endpoint);
    else if (op->kind == Kind::receive)
      --in_flight_;
    return is_posted;
  });
}

void Endpoint::finish(Operation &op) {
  if (op.result)
    std::memcpy(op.result, op.local.data(), op.local.size());
  take_slots(op.remote.pe, -1);
  if (op.pending)
    op.pending->complete();
  operations_.give_back(op);
  --in_flight_;
}

// The operation is left unfinished: it may be reported twice, and the job is about to end.
void Endpoint::read_failure() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(raw_.queue(), &entry, 0) != 1)
    return;
  failure_ = {std::nullopt, library().strerror(std::abs(entry.err))};
  // Some providers leave their own context in the entry.
  if (const Operation *op = operations_.find(entry.op_context); op && op->kind != Kind::receive)
    failure_->peer = op->remote.pe;
}

ssize_t Endpoint::read_completions(std::span<fi_cq_msg_entry> entries) {
  const auto guard = domain_.serialise();
  return fi_cq_read(raw_.queue(), entries.data(), entries.size());
}

bool Endpoint::poll() {
  std::array<fi_cq_msg_entry, 16> entries;
  std::size_t arrivals = 0;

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
    else
      finish(op);
  }
  if (!backlog_.empty())
    retry_backlog();
  const auto failure = std::exchange(failure_, std::nullopt);
  guard.unlock();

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

Endpoint::Arming Endpoint::arm() {
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard)
    return Arming::in_use;
  fid *queue = &raw_.queue()->fid;
  return fi_trywait(domain_.fabric(), &queue, 1) == FI_SUCCESS ? Arming::armed : Arming::has_work;
}

void Endpoint::close() {
  const std::lock_guard guard(lock_);
  // Memory that is bound to an endpoint must be released before it, and other memory after.
  if (domain_.demands(FI_MR_ENDPOINT))
    operations_.deregister();
  raw_.close();
}

} // namespace weft::fabric
