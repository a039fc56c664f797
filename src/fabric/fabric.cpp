#include "fabric/fabric.hpp"

#include "fabric/opener.hpp"
#include "fabric/tuning.hpp"

#include <pthread.h>

namespace weft::fabric {
namespace {

// A provider's registration cache has a lock that munmap takes too. A child that was forked while
// another thread held it would hang, and threads take it as they post operations or register.
void pause_during_forks(Network &opened) {
  static Network &network = opened;
  static const pid_t owner = getpid();
  thread_local std::size_t paused = 0;
  const auto pause = [] {
    if (getpid() != owner) // A child has left the fabric alone.
      return;
    for (; paused < network.channels.lane_count(); ++paused)
      network.channels.lane(paused).endpoint().pause();
    network.domain.lock().lock();
  };
  const auto resume = [] {
    if (paused > 0)
      network.domain.lock().unlock();
    while (paused > 0)
      network.channels.lane(--paused).endpoint().resume();
  };
  pthread_atfork(pause, resume, resume);
}

std::string describe_protocols(const ProtocolTable &table) { return describe_rules(table.rules()); }

} // namespace

Fabric::Fabric(job::Job &job, const Settings &settings, const SegmentRanges &segments)
    : opener_(std::make_unique<Opener>(job, settings, segments)) {}

Fabric::~Fabric() = default;

void Fabric::agree() { network_ = opener_->agree(); }

void Fabric::start() {
  if (pins())
    pause_during_forks(*network_);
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

const memory::ExecutableSizes &Fabric::executable_of(WorldPe pe) {
  return network_->directory.executable_of(pe);
}

bool Fabric::pins() const { return network_->domain.pins(); }

std::size_t Fabric::registered_heap() const { return network_->registry.registered_heap(); }

std::uint64_t Fabric::register_heap_to(std::size_t end) {
  return network_->registry.register_heap_to(end);
}

void Fabric::add_heap_chunk(std::vector<std::uint64_t> keys) {
  network_->registry.add_chunk(std::move(keys));
}

void Fabric::drop_heap_chunk() { network_->registry.drop_chunk(); }

Window Fabric::open_window(Bytes range) { return network_->registry.open_window(range); }

void Fabric::close_window(Bytes range) { network_->registry.close_window(range); }

void Fabric::add_block(Place start, const Window &window) {
  network_->directory.add_block(start, window);
}

void Fabric::remove_block(Place start) { network_->directory.remove_block(start); }

void Fabric::expect_departures(bool expected) { network_->departures_expected = expected; }

void Fabric::close() {
  expect_departures(true);
  network_->progress.stop();
  network_->registry.close();
  for (std::size_t index = 0; index < network_->channels.lane_count(); ++index)
    network_->channels.lane(index).endpoint().close();
}

Summary Fabric::summary() const {
  const Candidate &choice = network_->domain.choice();
  return {std::string(choice.provider()), std::string(choice.domain()), choice.traits.uses_sockets,
          pins(), opener_->failures()};
}

std::string Fabric::describe() const {
  const Domain &domain = network_->domain;
  return fmt::format("{}; {} atomics; {}", domain.choice().describe(),
                     domain.card_does_atomics()             ? "NIC"
                     : domain.is_native({AtomicOp::add, 8}) ? "its own"
                                                            : "software",
                     describe_protocols(domain.protocols()));
}

std::string describe_providers(const Settings &settings) {
  tune_providers(settings, "oshinfo", 1);
  const ProviderScope scope;
  const std::uint32_t version = library().version();
  std::string text = fmt::format("  libfabric {}.{}\n", FI_MAJOR(version), FI_MINOR(version));
  for (const bool one_host : {false, true}) {
    text += one_host ? "  Within one host:\n" : "  Between hosts:\n";
    try {
      std::vector<std::string> seen;
      for (const Candidate &candidate : find_candidates(settings, {.one_host = one_host})) {
        const std::string name = candidate.describe();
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
