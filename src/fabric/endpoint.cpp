#include "fabric/endpoint.hpp"

#include <rdma/fi_cm.h>

#include <mutex>
#include <utility>

namespace weft::fabric {
namespace {

using Kind = Operation::Kind;

// In the middle of a transfer there is no caller to return a failure to.
[[noreturn]] void fail_to_register(const Error &error) {
  fail("libfabric", "{}; the limit on locked memory (ulimit -l) may be too low", error.what());
}

} // namespace

Endpoint::Endpoint(const Domain &domain, Events &events, Role role)
    : domain_(domain), events_(events),
      free_slots_(std::max<long>(domain.info().tx_attr->size, 2)) {
  open_queue();
  open_endpoint(role);
  // Whatever can throw comes first: once a receive is posted, its buffer must outlive the endpoint.
  const std::size_t receives = role == Role::main ? 32 : 8;
  while (spare_.size() < receives)
    add_spare();
  while (!spare_.empty()) {
    Operation &op = prepare(Kind::receive, {WorldPe{}, FI_ADDR_UNSPEC}, nullptr);
    op.local = op.buffer;
    post_receive(op);
  }
}

void Endpoint::open_endpoint(Role role) {
  const Info info(library().dupinfo(&domain_.info()));
  // Where a provider hands out transmit contexts, a private one is what keeps threads apart.
  if (fid_stx *context = nullptr;
      role == Role::private_context && info->domain_attr->max_ep_stx_ctx > 0 &&
      fi_stx_context(domain_.get(), info->tx_attr, &context, nullptr) == 0) {
    transmit_context_.reset(context);
    info->ep_attr->tx_ctx_cnt = FI_SHARED_CONTEXT;
  }
  endpoint_ = open<fid_ep>("open an endpoint", [&](auto out) {
    return fi_endpoint(domain_.get(), info.get(), out, nullptr);
  });
  if (transmit_context_)
    check(fi_ep_bind(get(), &transmit_context_->fid, 0), "bind the transmit context");
  check(fi_ep_bind(get(), &domain_.addresses()->fid, 0), "bind the address table");
  check(fi_ep_bind(get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "bind the completion queue");
  check(fi_enable(get()), "enable the endpoint");

  std::size_t size = longest_name;
  name_.resize(size);
  check(fi_getname(&get()->fid, name_.data(), &size), "read the endpoint's address");
  name_.resize(size);
}

void Endpoint::open_queue() {
  fi_cq_attr attributes{};
  attributes.format = FI_CQ_FORMAT_MSG;
  attributes.size = queue_size;
  // This adds a tenth to a round trip over TCP. FI_WAIT_POLLFD would not, but rxm leaves new
  // connections out of that list.
  attributes.wait_obj = FI_WAIT_FD;
  fid_cq *queue = nullptr;
  if (domain_.choice().traits.wakes &&
      fi_cq_open(domain_.get(), &attributes, &queue, nullptr) == 0) {
    queue_.reset(queue);
    if (fi_control(&queue->fid, FI_GETWAIT, &wait_descriptor_) == 0)
      return;
  }
  wait_descriptor_ = -1;
  attributes.wait_obj = FI_WAIT_NONE;
  queue_ = open<fid_cq>("open a completion queue", [&](auto out) {
    return fi_cq_open(domain_.get(), &attributes, out, nullptr);
  });
}

void Endpoint::write(const Remote &to, Bytes source, Protocol protocol, Pending &pending) {
  Operation &op = prepare(Kind::write, to, &pending);
  // With weaker completions, providers report a write before it has landed.
  op.flags = FI_DELIVERY_COMPLETE | (protocol == Protocol::inject ? FI_INJECT : 0);
  if (protocol == Protocol::inject || protocol == Protocol::bounce)
    op.local = {op.buffer.begin(), std::copy_n(source.data(), source.size(), op.buffer.data())};
  else
    use_callers_memory(op, source, FI_WRITE);
  start(op);
}

void Endpoint::read(MutableBytes dest, const Remote &from, Pending &pending) {
  Operation &op = prepare(Kind::read, from, &pending);
  if (domain_.demands(FI_MR_LOCAL) && dest.size() <= bounce_size) { // Cheaper than registering.
    op.local = std::span(op.buffer).first(dest.size());
    op.result = dest.data();
  } else {
    use_callers_memory(op, dest, FI_READ);
  }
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

void Endpoint::add_spare() {
  // Not zeroed, so that a small operation touches one page of its buffer.
  Operation &made = *operations_.emplace_back(std::make_unique_for_overwrite<Operation>());
  if (domain_.demands(FI_MR_LOCAL) && endpoint_)
    made.buffer_region =
        domain_.register_memory(made.buffer, FI_READ | FI_WRITE | FI_SEND | FI_RECV, get());
  spare_.push_back(&made);
}

Operation &Endpoint::prepare(Kind kind, const Remote &remote, Pending *pending) try {
  const std::lock_guard guard(lock_);
  if (spare_.empty())
    add_spare();
  Operation &op = *spare_.back();
  spare_.pop_back();
  op.kind = kind;
  op.remote = remote;
  op.flags = 0;
  op.result = nullptr;
  op.pending = pending;
  return op;
} catch (const Error &error) {
  fail_to_register(error);
}

void Endpoint::use_callers_memory(Operation &op, Bytes memory, std::uint64_t access) try {
  op.local = {const_cast<std::byte *>(memory.data()), memory.size()};
  if (domain_.demands(FI_MR_LOCAL) && endpoint_)
    op.local_region = domain_.register_memory(memory, access, get());
} catch (const Error &error) {
  fail_to_register(error);
}

void Endpoint::start(Operation &op) {
  if (op.pending)
    op.pending->add();
  ++in_flight_;
  {
    const std::lock_guard guard(lock_);
    if (!try_post(op))
      backlog_.push_back(&op);
  }
  events_.on_start();
}

bool Endpoint::try_post(Operation &op) {
  const bool transmits = op.kind != Kind::receive;
  // A PE holds no more of the transmit queue than is left free, so a stopped one cannot fill it.
  if (!endpoint_ || (transmits && slots_of(op.remote.pe) >= free_slots_))
    return false;
  const ssize_t result = op.post(get());
  if (transmits && result == 0)
    take_slots(op.remote.pe, 1);
  if (result < 0 && result != -FI_EAGAIN) {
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
  op.local_region.reset();
  take_slots(op.remote.pe, -1);
  if (op.pending)
    op.pending->complete();
  spare_.push_back(&op);
  --in_flight_;
}

// The operation is left unfinished: it may be reported twice, and the job is about to end.
void Endpoint::read_failure() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(queue_.get(), &entry, 0) != 1)
    return;
  failure_ = {std::nullopt, library().strerror(std::abs(entry.err))};
  // Some providers leave their own context in the entry.
  for (const auto &op : operations_)
    if (op.get() == entry.op_context && op->kind != Kind::receive)
      failure_->peer = op->remote.pe;
}

bool Endpoint::poll() {
  std::array<fi_cq_msg_entry, 16> entries;
  std::size_t arrivals = 0;

  std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || !endpoint_)
    return false;
  const ssize_t count = fi_cq_read(queue_.get(), entries.data(), entries.size());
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

bool Endpoint::may_sleep() {
  const std::lock_guard guard(lock_);
  fid *queue = &queue_->fid;
  return fi_trywait(domain_.fabric(), &queue, 1) == FI_SUCCESS;
}

void Endpoint::close() {
  const std::lock_guard guard(lock_);
  // Memory that is bound to an endpoint must be released before it, and other memory after.
  if (domain_.demands(FI_MR_ENDPOINT))
    for (const auto &op : operations_) {
      op->buffer_region.reset();
      op->local_region.reset();
    }
  endpoint_.reset();
}

} // namespace weft::fabric
