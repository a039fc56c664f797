#include "fabric/ofi/device.hpp"

#include "fabric/ofi/tuning.hpp"

namespace weft::fabric {
namespace {

// Anyone who can reach the endpoint can send to it, so a message proves that its sender has read
// the receiver's token from the launcher.
struct Envelope {
  std::uint64_t token;
  std::uint64_t from;
};

Envelope envelope_for(Device &device, WorldPe to) {
  return {device.directory.token_of(to), static_cast<std::uint64_t>(device.job.me())};
}

Transport::Capabilities capabilities_of(const Domain &domain, bool has_datagrams) {
  return {.largest_message = domain.largest_message() - sizeof(Envelope),
          .largest_buffered = domain.protocols().limit(Protocol::bounce),
          .has_costly_messages = domain.traits().uses_sockets,
          .largest_datagram = has_datagrams ? DatagramEndpoint::largest - sizeof(Envelope) : 0,
          .best_piece = domain.traits().is_paced ? paced_piece : 0,
          .acknowledges_early = domain.traits().acknowledges_early,
          .nic_does_atomics = domain.nic_does_atomics()};
}

// A NIC without an IP address has its lifelines on whatever network leads to the other hosts.
job::Lifelines::Interface interface_for_lifelines(const Candidate &choice,
                                                  const job::Vantage &vantage) {
  return {.address = choice.ip_address() ? choice.ip_address() : vantage.way_out,
          .carries_the_job = choice.traits.uses_sockets};
}

} // namespace

Device::Device(job::Job &job, const Settings &settings, Candidate candidate,
               const job::Vantage &vantage, const SegmentRanges &segments, int round)
    : job(job), domain(std::move(candidate), settings, job.size()),
      datagrams(DatagramEndpoint::open_beside(domain.choice(), settings, job.size())),
      main(*this, RawEndpoint(domain, Role::main), datagrams.get()),
      registry(domain, main.endpoint().raw().transmitter(), segments),
      lifelines(job, fmt::format("weft.lifeline.{}", round), settings,
                interface_for_lifelines(domain.choice(), vantage), departures_expected),
      directory(job, fmt::format("weft.fabric.{}", round), domain, main.endpoint(), datagrams.get(),
                registry, lifelines) {}

OfiTransport::OfiTransport(Device &device, RawEndpoint raw, DatagramEndpoint *datagrams)
    : Transport(capabilities_of(device.domain, datagrams)), device_(device),
      endpoint_(device.domain, *this, std::move(raw)), datagrams_(datagrams) {}

void OfiTransport::send(WorldPe to, std::initializer_list<Bytes> parts, Bytes lent) {
  endpoint_.send(device_.directory.endpoint_of(to), bytes_of(envelope_for(device_, to)), parts,
                 lent);
  events->on_start();
}

void OfiTransport::send_datagram(WorldPe to, std::initializer_list<Bytes> parts) {
  datagrams_->send(device_.directory.datagram_address_of(to), bytes_of(envelope_for(device_, to)),
                   parts);
}

void OfiTransport::unwrap(Bytes message, Delivery delivery) {
  if (const auto envelope = take<Envelope>(message);
      envelope && envelope->token == device_.directory.own_token() &&
      envelope->from < static_cast<std::uint64_t>(device_.job.size()))
    events->on_message(WorldPe(envelope->from), message, delivery);
}

bool OfiTransport::has_atomic(const Atomic &atomic) const {
  return device_.domain.is_native(atomic);
}

// Under FI_MR_ENDPOINT, symmetric memory is registered for the main endpoint alone.
bool OfiTransport::can_use_in_place(Bytes buffer) const {
  const Domain &domain = device_.domain;
  return !domain.needs_registered_buffers() ||
         ((this == &device_.main || !domain.demands(FI_MR_ENDPOINT)) &&
          device_.registry.holds(buffer));
}

// An operation ends where the provider's size limit, a bounce buffer or a registration does.
void OfiTransport::resolve(Rma &rma, const Window &window, std::size_t offset) {
  const Domain &domain = device_.domain;
  const Directory::Extent extent = device_.directory.find(rma.pe, window, offset);
  rma.address = extent.start.address;
  rma.key = extent.start.key;
  const std::size_t largest =
      domain.protocols().limit(rma.is_buffered ? Protocol::bounce : Protocol::zero_copy);
  LocalBuffer part{rma.local.first(std::min({rma.local.size(), extent.size, largest}))};
  if (!part.bytes.empty() && !rma.is_buffered && domain.needs_registered_buffers())
    part = device_.registry.first_part_of(part.bytes);
  rma.local = rma.local.first(part.bytes.size());
  rma.descriptor = part.descriptor;
}

void OfiTransport::start(const Rma &rma, Callback &callback) {
  Directory &directory = device_.directory;
  endpoint_.start(
      rma,
      rma.kind == Rma::Kind::flush
          ? directory.flush_word_of(rma.pe)
          : Remote{rma.pe, directory.endpoint_of(rma.pe).endpoint, rma.address, rma.key},
      callback);
  events->on_start();
}

bool OfiTransport::poll_datagrams() {
  DatagramEndpoint::Buffer buffer;
  const Bytes datagram = datagrams_->receive(buffer);
  if (!datagram.empty())
    unwrap(datagram, Delivery::datagram);
  return !datagram.empty();
}

bool OfiTransport::poll(Clock::time_point now) {
  const bool has_datagram = datagrams_ && rota_.is_turn_of_datagrams(now) && poll_datagrams();
  if (has_datagram)
    rota_.note_datagram(now);
  if (endpoint_.is_idle() && !rota_.is_turn_of_reliable(now, has_datagram))
    return has_datagram;

  const bool found_work = endpoint_.poll();
  if (found_work)
    rota_.note_reliable();
  if (device_.domain.traits().polling_disarms) // The progress thread must arm the queue again.
    events->on_start();
  return found_work || has_datagram;
}

Transport::Sleep OfiTransport::prepare_to_sleep() {
  if (const auto now = Clock::now(); now >= next_reserve_check_ && this == &device_.main) {
    device_.domain.check_reserve();
    next_reserve_check_ = now + std::chrono::seconds(1);
  }
  rota_.reset();
  Sleep sleep = endpoint_.prepare_to_sleep();
  if (sleep.advice != Sleep::on_descriptors || !datagrams_)
    return sleep;
  const Sleep other = datagrams_->prepare_to_sleep();
  return {other.advice, {sleep.descriptors[0], other.descriptors[0]}};
}

// Over sockets a further endpoint would need connections of its own to every peer, and megabytes.
// The contexts of a scalable endpoint share theirs.
Transport *OfiTransport::open_private() try {
  const Domain &domain = device_.domain;
  const std::lock_guard guard(device_.opening);
  const std::size_t index = device_.privates.size();
  const bool is_scalable = index < domain.scalable_contexts();
  if (!domain.traits().adds_endpoints || (domain.traits().uses_sockets && !is_scalable))
    return nullptr;

  const ProviderScope scope;
  if (is_scalable && !device_.scalable)
    device_.scalable.emplace(domain);
  return &device_.privates.emplace_back(
      device_, is_scalable ? RawEndpoint(domain, *device_.scalable, static_cast<int>(index))
                           : RawEndpoint(domain, Role::private_context));
} catch (const Error &) { // The NIC has no more endpoints, or ulimit -l no room for one.
  return nullptr;
}

void OfiTransport::on_failure(std::optional<WorldPe> peer, std::string_view reason) {
  const std::atomic<bool> &is_expected = device_.departures_expected;
  if (is_expected || device_.is_failing.exchange(true))
    return;

  // Most often the peer has died or the job is ending, and the launcher's account is the better
  // one. Give it time to end this PE.
  const auto deadline = Clock::now() + std::chrono::seconds(1);
  while (!is_expected && Clock::now() < deadline)
    if (!device_.main.poll(Clock::now()))
      sleep_for(std::chrono::milliseconds(1));
  if (is_expected) {
    device_.is_failing = false;
    return;
  }

  device_.domain.check_reserve();
  if (peer)
    fail("libfabric", "lost contact with PE {}: {}", number(*peer), reason);
  fail("libfabric", "an operation failed: {}", reason);
}

} // namespace weft::fabric
