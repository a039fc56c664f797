#include "runtime/wiring.hpp"

#include "base/thread_sanitizer.hpp"
#include "job/crowding.hpp"
#include "job/neighbourhood.hpp"
#include "job/resources.hpp"
#include "memory/shared_file.hpp"

namespace weft::runtime {
namespace {

memory::HostMemory make_memory(job::Job &job, const Settings &settings) {
  job.find_host_pes();
  std::vector<WorldPe> neighbours = job::neighbourhood(job.me(), job.host_pes(), settings);
  const std::size_t before_heap = memory::SharedFile::own().size() + sizeof(node::Inbox) +
                                  memory::pages_around(memory::executable().relocated).size() +
                                  memory::page_size();
  const memory::HeapSize heap = memory::choose_heap_size(
      settings.symmetric_size, job::usable_memory(job::read_group_limits()) / job.host_pes().size(),
      memory::address_space_test(neighbours.size(), before_heap, memory::SharedFile::size_limit()));
  return {job, std::move(neighbours), sizeof(node::Inbox), heap};
}

node::Inbox &inbox_at(const memory::HostMemory &host, std::size_t index) {
  return *reinterpret_cast<node::Inbox *>(host.memory_at(index).inbox());
}

// Makes the job's exchange, and returns the fabric if the job needs one. Another exchange follows
// if only the first reveals that need.
std::unique_ptr<fabric::Fabric> connect(job::Job &job, const Settings &settings,
                                        memory::HostMemory &host) {
  std::unique_ptr<fabric::Fabric> fabric;
  const auto open_fabric = [&] {
    fabric = std::make_unique<fabric::Fabric>(job, settings, host.own_ranges());
  };
  if (settings.transport == TransportChoice::ofi || std::ssize(host.neighbours()) < job.size())
    open_fabric();
  job::publish_cpus(job);
  job.exchange();
  host.attach();

  // Without a fabric all PEs are neighbours, so all come to the same answer here.
  if (!fabric && host.has_globals_on_fabric()) {
    open_fabric();
    job.exchange();
  }
  if (fabric)
    fabric->agree();
  return fabric;
}

} // namespace

Wiring::Wiring(job::Job &job, memory::Segments &segments, rma::Observer &observer)
    : job(job), settings(Settings::from_environment()), host(make_memory(job, settings)),
      addresses(job, host), fabric(connect(job, settings, host)),
      targets(
          host.own_ranges(), host.neighbours().size(),
          [this](std::size_t index) { return host.ranges_at(index); },
          [this](std::size_t index) { inbox_at(host, index).doorbell.ring(); }),
      network(fabric ? std::make_unique<fabric::Network>(fabric->transport(), job.size(), targets)
                     : nullptr),
      engine(inbox_at(host, host.own_index()).doorbell, host.neighbours().size() > 1,
             network.get()),
      channels(network ? std::make_unique<rma::Channels>(engine, *network, settings) : nullptr),
      paths{job.me(),
            job.size(),
            segments,
            team_blocks,
            host,
            fabric.get(),
            channels.get(),
            host.has_globals_on_fabric(),
            settings.check || settings.records() || thread_sanitizer::watches_only_program()
                ? &observer
                : nullptr},
      messenger({job.me(), job.size(), host.neighbours(),
                 [this](std::size_t index) -> node::Inbox & { return inbox_at(host, index); }},
                network.get(), engine),
      exchanger(
          receiver, segments,
          [this](fabric::Place place) { return paths.mapping_named_by(place.pe, place.location); },
          channels.get(), settings),
      pes_per_processor(job::pes_per_processor(job)) {
  const auto ranges = host.own_ranges();
  for (std::uint32_t segment = 0; segment < memory::segment_count; ++segment)
    if (segment == memory::heap_segment || memory::globals_layout().sizes.variables[segment] > 0)
      segments[segment].assign(ranges[segment]);
  segments[memory::heap_segment].grow_to(0);
  engine.hold_per_batch = settings.hold_per_batch;
  configure_waiting(pes_per_processor, &engine);
}

// Relaying needs every operation to be able to travel as a record. It is off under checking, whose
// messages must be handled before the operations that they describe take effect.
std::uint32_t Wiring::connection_budget() const {
  const bool can_relay = network && settings.aggregates_by_host && !settings.check &&
                         settings.aggregation != Aggregation::off &&
                         !network->transport().capabilities.nic_does_atomics;
  if (!can_relay)
    return UINT32_MAX;
  return settings.direct_connections.value_or(
      fabric->suitable_connections(host.neighbours().size()).value_or(UINT32_MAX));
}

std::string Wiring::describe() const {
  constexpr const char *globals[] = {"private", "through the fabric", "mapped"};
  return fmt::format("{} of {} PEs share memory; globals {}; {}; {}", host.neighbours().size(),
                     job.size(), globals[static_cast<int>(memory::globals_layout().sharing)],
                     pes_per_processor > 1 ? "oversubscribed" : "a processor for each PE",
                     fabric ? fabric->describe() : "no fabric");
}

} // namespace weft::runtime
