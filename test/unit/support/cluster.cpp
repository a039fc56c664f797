#include "cluster.hpp"

namespace weft::simulated {
namespace {

std::vector<WorldPe> neighbours_of(int pe, const Layout &layout) {
  std::vector<WorldPe> neighbours;
  neighbours.reserve(layout.pes_per_host);
  for (int index = 0; index < layout.pes_per_host; ++index)
    neighbours.push_back(WorldPe(pe - pe % layout.pes_per_host + index));
  return neighbours;
}

Settings settings_for(const Layout &layout) {
  Settings settings;
  settings.aggregation = layout.aggregation;
  return settings;
}

} // namespace

Pe::Pe(Cluster &cluster, int me, const collectives::Shape &shape)
    : Group(me, cluster.layout.size(), shape.level, shape, nullptr), port(cluster.wire.port(me)),
      heap(port.heap = cluster.heaps_[me]), neighbours(neighbours_of(me, cluster.layout)),
      targets(
          {heap}, neighbours.size(),
          [this, &cluster](std::size_t index) {
            return fabric::SegmentRanges{cluster.heaps_[number(neighbours[index])]};
          },
          [this, &cluster](std::size_t index) {
            cluster.inboxes[number(neighbours[index])].doorbell.ring();
          }),
      settings(settings_for(cluster.layout)), network(port, size(), targets),
      engine(cluster.inboxes[me].doorbell, neighbours.size() > 1, &network),
      messenger({WorldPe(me), size(), neighbours,
                 [this, &cluster](std::size_t index) -> node::Inbox & {
                   return cluster.inboxes[number(neighbours[index])];
                 }},
                &network, engine),
      receiver(messenger, cluster.layout.unexpected_limit),
      exchanger(
          receiver, segments,
          [this, &cluster](fabric::Place place) -> const std::byte * {
            if (!std::ranges::binary_search(neighbours, place.pe))
              return nullptr;
            return &cluster.heaps_[number(place.pe)][place.location.offset];
          },
          &channels, settings),
      channel(channels.take(rma::Ownership::shared)), members_(size()) {
  segments[memory::heap_segment].assign(heap);
  std::vector<WorldPe> leaders;
  leaders.reserve(size());
  for (int pe = 0; pe < size(); ++pe)
    leaders.push_back(WorldPe(pe - pe % cluster.layout.pes_per_host));
  if (cluster.layout.aggregates_by_host)
    network.learn_hosts({WorldPe(me), leaders});
  if (const auto budget = cluster.layout.direct_connections)
    messenger.limit_connections(*budget);
  engine.hold_per_batch = std::chrono::hours(1); // No real clock has a part in a run.
}

void Pe::wait_until(const std::function<bool()> &condition) {
  channel.outbox().hurry();
  engine.wait(condition, [] { return Awaited{"a test", "for its condition"}; });
}

p2p::Conversation Pe::conversation() const {
  return {"a collective", members_, rank(), tag, name_, false};
}

void Pe::exchange(const p2p::Send &send, const p2p::Receive &receive) {
  exchanger.exchange(conversation(), send, receive);
}

void Pe::exchange_several(std::span<const p2p::Step> steps) {
  exchanger.exchange_several(conversation(), steps);
}

void Pe::exchange_all(const p2p::SendToAll &blocks, std::span<const int> ranks) {
  ranks.empty() ? exchanger.exchange_all(conversation(), blocks)
                : exchanger.exchange_all(conversation(), blocks, ranks);
}

Cluster::Cluster(const Layout &layout)
    : layout(layout), wire(layout.size(), layout.weather),
      inboxes(std::make_unique<node::Inbox[]>(layout.size())),
      heaps_(layout.size(), std::vector<std::byte>(layout.heap_size)) {
  const auto host_of = [&](int pe) { return pe / layout.pes_per_host; };
  for (int pe = 0; pe < layout.size(); ++pe)
    pes_.emplace_back(*this, pe, shapes_.emplace_back(pe, layout.size(), host_of));
}

bool Cluster::run(const std::function<void(Pe &)> &program) {
  program_ = program;
  for (Pe &pe : pes_)
    pe.engine.fibers.start(0, [this, &pe] { program_(pe); });
  return run();
}

bool Cluster::run() {
  // A fiber that has only yielded may yet have done something, which the next round shows.
  for (int idle_rounds = 0; idle_rounds < 3; wire.tick()) {
    bool has_moved = false;
    for (Pe &pe : pes_) {
      if (pe.port.is_stopped)
        continue;
      const std::uint64_t events = pe.messenger.counts().events;
      has_moved |= pe.engine.fibers.has_tasks()
                       ? pe.engine.poll(wire.time())
                       : pe.network.serve(pe.port, Program::is_away, wire.time());
      has_moved |= layout.weather.largest_datagram > 0 &&
                   pe.engine.deadlines.is_due(wire.time() + std::chrono::seconds(1));
      has_moved |= !pe.network.is_idle();
      has_moved |= pe.is_computing ? pe.engine.serve(progress::Occasion::program_is_busy)
                                   : pe.engine.serve_other_pes();
      has_moved |= pe.messenger.counts().events != events;
    }
    idle_rounds = has_moved || wire.is_busy() ? 0 : idle_rounds + 1;
  }
  return std::ranges::none_of(pes_, [](Pe &pe) { return pe.engine.fibers.has_tasks(); });
}

} // namespace weft::simulated
