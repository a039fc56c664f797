#include "fabric/software_atomics.hpp"

#include "fabric/network.hpp"
#include "node/atomics.hpp"

namespace weft::fabric {
namespace {

constexpr std::size_t most_awaited = 256;

struct Request {
  std::uint64_t ticket;
  memory::Location location;
  Atomic atomic;
};

struct Reply {
  std::uint64_t ticket;
  std::array<std::byte, 8> fetched;
};

} // namespace

SoftwareAtomics::SoftwareAtomics(Network &network, const SegmentRanges &segments)
    : network_(network), segments_(segments) {
  network.handlers[static_cast<int>(Topic::atomic_request)] = [this](WorldPe from, Bytes message) {
    on_request(from, message);
  };
  network.handlers[static_cast<int>(Topic::atomic_reply)] = [this](WorldPe, Bytes message) {
    on_reply(message);
  };
}

void SoftwareAtomics::start(WorldPe pe, memory::Location location, const Atomic &atomic,
                            void *fetched, Pending &pending) {
  Request request{0, location, atomic};
  pending.add();
  wait_until([&] {
    const std::lock_guard guard(lock_);
    if (awaited_.size() >= most_awaited)
      return false;
    request.ticket = next_ticket_++;
    awaited_[request.ticket] = {fetched, atomic.width, &pending};
    return true;
  });
  network_.send(pe, Topic::atomic_request, bytes_of(request));
}

void SoftwareAtomics::on_request(WorldPe from, Bytes message) {
  const auto request = take<Request>(message);
  if (!request)
    return;
  const auto &[ticket, location, atomic] = *request;
  if (location.segment >= memory::segment_count || (atomic.width != 4 && atomic.width != 8) ||
      static_cast<int>(atomic.op) >= atomic_op_count)
    return;
  const MutableBytes segment = segments_[location.segment];
  if (location.offset > segment.size() || segment.size() - location.offset < atomic.width)
    return;

  Reply reply{ticket, {}};
  node::apply(atomic, &segment[location.offset], reply.fetched.data());
  network_.send(from, Topic::atomic_reply, bytes_of(reply));
}

void SoftwareAtomics::on_reply(Bytes message) {
  const auto reply = take<Reply>(message);
  const std::lock_guard guard(lock_);
  if (const auto found =
          reply ? awaited_.extract(reply->ticket) : decltype(awaited_)::node_type{}) {
    const auto &[fetched, width, pending] = found.mapped();
    if (fetched)
      std::memcpy(fetched, reply->fetched.data(), width);
    pending->complete();
  }
}

} // namespace weft::fabric
