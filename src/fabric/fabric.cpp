#include "fabric/fabric.hpp"

#include "base/random.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "fabric/network.hpp"

namespace weft::fabric {
namespace {

std::string describe_choice(const Candidate &choice) {
  return fmt::format("{} on {}", choice.provider(), choice.domain());
}

std::string describe_protocols(const ProtocolTable &table) { return describe_rules(table.rules()); }

} // namespace

Fabric::Fabric(job::Job &job, const Settings &settings, const SegmentRanges &segments) {
  const SignalsBlocked for_providers_threads;
  name_job_for_providers(job.size() > 1 ? job.name() : std::to_string(random_word()));
  limit_peers_for_providers((1UL + ChannelPool::most_private_lanes) * job.size());
  const job::Vantage vantage = job::vantage_of(job);
  for (Candidate &candidate : find_candidates(settings, vantage)) {
    const std::string name = describe_choice(candidate);
    try {
      network_ = std::make_unique<Network>(job, settings, std::move(candidate), vantage, segments);
      return;
    } catch (const Error &error) {
      if (const auto failure = fmt::format("{}: {}", name, error.what());
          std::ranges::count(passed_over_, failure) == 0)
        passed_over_.push_back(failure);
    }
  }
  throw Error("no libfabric provider works here:\n  {}", join(passed_over_, "\n  "));
}

Fabric::~Fabric() = default;

void Fabric::start() {
  network_->lifelines.start();
  network_->progress.start();
}

void Fabric::subscribe(Topic topic, Handler handler) {
  network_->handlers[static_cast<std::size_t>(topic)] = std::move(handler);
}

void Fabric::send(WorldPe to, Topic topic, Bytes head, Bytes body, Pending *delivered) {
  network_->send(network_->endpoint, network_->directory.endpoint_of(to), topic, head, body,
                 delivered);
}

std::size_t Fabric::largest_message() const { return network_->largest_message(); }

Channel &Fabric::take_channel(Ownership ownership) { return network_->channels.take(ownership); }

void Fabric::give_back(Channel &channel) {
  channel.ask_for_batches(false);
  network_->channels.give_back(channel);
}

bool Fabric::is_quiet() const { return network_->channels.all_quiet(); }

Progress &Fabric::progress() { return network_->main_lane; }

bool Fabric::card_does_atomics() const { return network_->domain.card_does_atomics(); }

bool Fabric::has_our_globals(WorldPe pe) { return network_->directory.has_our_globals(pe); }

bool Fabric::pins() const { return network_->directory.pins(); }

std::size_t Fabric::registered_heap() const { return network_->directory.registered_heap(); }

std::uint64_t Fabric::register_heap_to(std::size_t end) {
  return network_->directory.register_heap_to(end);
}

void Fabric::add_heap_chunk(std::vector<std::uint64_t> keys) {
  network_->directory.add_chunk(std::move(keys));
}

void Fabric::drop_heap_chunk() { network_->directory.drop_chunk(); }

Window Fabric::open_window(Bytes range) { return network_->directory.open_window(range); }

void Fabric::close_window(const Window &window) { network_->directory.close_window(window); }

void Fabric::add_block(Place start, const Window &window) {
  network_->directory.add_block(start, window);
}

void Fabric::remove_block(Place start) { network_->directory.remove_block(start); }

void Fabric::expect_departures(bool expected) { network_->departures_expected = expected; }

void Fabric::close() {
  expect_departures(true);
  network_->progress.stop();
  network_->directory.close();
  for (std::size_t index = 0; index < network_->channels.lane_count(); ++index)
    network_->channels.lane(index).endpoint().close();
}

Summary Fabric::summary() const {
  const Candidate &choice = network_->domain.choice();
  return {std::string(choice.provider()), std::string(choice.domain()), choice.traits.uses_sockets,
          pins(), passed_over_};
}

std::string Fabric::describe() const {
  const Domain &domain = network_->domain;
  return fmt::format("{}; {} atomics; {}", describe_choice(domain.choice()),
                     domain.card_does_atomics()             ? "NIC"
                     : domain.is_native({AtomicOp::add, 8}) ? "its own"
                                                            : "software",
                     describe_protocols(domain.protocols()));
}

std::string describe_providers(const Settings &settings) {
  const std::uint32_t version = library().version();
  std::string text = fmt::format("  libfabric {}.{}\n", FI_MAJOR(version), FI_MINOR(version));
  for (const bool one_host : {false, true}) {
    text += one_host ? "  Within one host:\n" : "  Between hosts:\n";
    try {
      std::vector<std::string> seen;
      for (const Candidate &candidate : find_candidates(settings, {.one_host = one_host})) {
        const std::string name = describe_choice(candidate);
        if (std::ranges::count(seen, name) > 0)
          continue;
        seen.push_back(name);
        const fi_info &info = *candidate.info;
        text += fmt::format(
            "    {}\n        {}\n", name,
            describe_protocols({info.tx_attr->inject_size, info.ep_attr->max_msg_size}));
      }
    } catch (const Error &error) {
      text += fmt::format("    none: {}\n", error.what());
    }
  }
  return text;
}

} // namespace weft::fabric
