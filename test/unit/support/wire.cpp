#include "wire.hpp"

#include "node/atomics.hpp"
#include "node/copy.hpp"

#include <algorithm>
#include <memory>

namespace weft::simulated {
namespace {

std::vector<std::byte> joined(std::initializer_list<Bytes> parts, Bytes last, std::size_t limit) {
  std::vector<std::byte> whole;
  for (const Bytes part : parts)
    whole.insert(whole.end(), part.begin(), part.end());
  whole.insert(whole.end(), last.begin(), last.end());
  if (whole.size() > limit)
    std::abort();
  return whole;
}

} // namespace

using fabric::Delivery;
using fabric::Rma;

Wire::Wire(int size, Weather weather) : weather(weather), random_(weather.seed) {
  for (int pe = 0; pe < size; ++pe)
    ports_.emplace_back(*this, WorldPe(pe));
}

bool Wire::is_busy() const {
  return std::ranges::any_of(
      ports_, [](const Port &port) { return !port.is_stopped && !port.arriving_.empty(); });
}

Port::Port(Wire &wire, WorldPe me)
    : Transport({.largest_message = wire.weather.largest_message,
                 .largest_buffered = wire.weather.largest_message,
                 .has_costly_messages = wire.weather.is_like_tcp,
                 .largest_datagram = wire.weather.largest_datagram,
                 .best_piece = wire.weather.best_piece,
                 .acknowledges_early = wire.weather.acknowledges_early}),
      wire_(wire), me_(me) {}

void Port::transmit(WorldPe to, std::function<void()> arrive) {
  connections.insert(to);
  links_[to].backlog.push_back(std::move(arrive));
  drain_backlog(to);
}

std::uint64_t Port::draw_arrival() {
  const Weather &weather = wire_.weather;
  return wire_.now() + weather.least_latency +
         wire_.random_() % (weather.most_latency - weather.least_latency + 1);
}

void Port::drain_backlog(WorldPe to) {
  const Weather &weather = wire_.weather;
  for (Link &link = links_[to]; !link.backlog.empty() && link.in_flight < weather.queue_depth;
       link.backlog.pop_front(), ++link.in_flight) {
    wire_.port(number(to))
        .arriving_.emplace(draw_arrival(),
                           [this, to, &link, arrive = std::move(link.backlog.front())] {
                             --link.in_flight;
                             drain_backlog(to);
                             arrive();
                           });
  }
}

// What is lent is read only as the message arrives.
void Port::send(WorldPe to, std::initializer_list<Bytes> parts, Bytes lent) {
  ++messages_sent;
  transmit(to, [this, to, head = joined(parts, {}, any_size), lent] {
    wire_.port(number(to))
        .events->on_message(me_, joined({head}, lent, capabilities.largest_message),
                            Delivery::reliable);
  });
}

void Port::send_datagram(WorldPe to, std::initializer_list<Bytes> parts) {
  ++datagrams_sent;
  Port &target = wire_.port(number(to));
  const auto befalls = [&](unsigned percent) { return wire_.random_() % 100 < percent; };
  if (target.blocks_datagrams || befalls(wire_.weather.datagrams_lost))
    return;
  const auto datagram = joined(parts, {}, capabilities.largest_datagram);
  do
    target.arriving_.emplace(draw_arrival(), [this, &target, datagram] {
      target.events->on_message(me_, datagram, Delivery::datagram);
    });
  while (befalls(wire_.weather.datagrams_repeated));
}

void Port::resolve(Rma &rma, const fabric::Window &window, std::size_t offset) {
  rma.address = window.location().offset + offset;
  rma.local = rma.local.first(std::min(rma.local.size(), 4 * capabilities.largest_message));
}

void Port::start(const Rma &rma, Callback &callback) {
  most_rma_in_flight = std::max(most_rma_in_flight, ++rma_in_flight_);
  Port &target = wire_.port(number(rma.pe));
  std::byte *there = &target.heap[rma.address];
  auto &early_puts = links_[rma.pe].early_puts;
  const bool is_early_put = rma.kind == Rma::Kind::put && capabilities.acknowledges_early;
  std::vector<std::byte> copy;
  if (rma.kind == Rma::Kind::put && (rma.is_buffered || is_early_put))
    copy.assign(rma.local.begin(), rma.local.end());

  // Such a put lands only when a later read or atomic on its connection pushes it.
  if (is_early_put)
    early_puts.emplace_back([=] { node::copy(there, copy); });
  const auto earlier = std::make_shared<std::size_t>(is_early_put ? 0 : early_puts.size());
  transmit(rma.pe, [=, this, &target, &early_puts, &callback] {
    for (; *earlier > 0 && !early_puts.empty(); early_puts.pop_front(), --*earlier)
      early_puts.front()();
    std::vector<std::byte> read(rma.kind == Rma::Kind::get ? rma.local.size() : rma.atomic.width);
    if (rma.kind == Rma::Kind::put && !is_early_put)
      node::copy(there, rma.is_buffered ? Bytes(copy) : rma.local);
    else if (rma.kind == Rma::Kind::get)
      node::copy(read.data(), {there, read.size()});
    else if (rma.kind == Rma::Kind::atomic)
      node::apply(rma.atomic, there, read.data());
    target.transmit(me_, [=, this, &callback] {
      if (void *dest = rma.kind == Rma::Kind::get ? rma.local.data() : rma.fetched)
        node::copy(dest, read);
      --rma_in_flight_;
      callback.on_complete();
    });
  });
}

bool Port::poll(Clock::time_point) {
  bool has_found = false;
  for (; !is_stopped && !arriving_.empty() && arriving_.begin()->first <= wire_.now();
       has_found = true)
    arriving_.extract(arriving_.begin()).mapped()();
  return has_found;
}

} // namespace weft::simulated
