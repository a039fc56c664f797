#include "fabric/fabric.hpp"

#include "fabric/cost_model.hpp"
#include "fabric/ofi/opener.hpp"
#include "fabric/ofi/tuning.hpp"

#include <pthread.h>

namespace weft::fabric {
namespace {

// A provider's registration cache has a lock that munmap takes too. A child that was forked while
// another thread held it would hang, and threads take it as they post operations or register.
void pause_during_forks(Device &opened) {
  static Device &device = opened;
  static const pid_t owner = getpid();
  thread_local bool is_paused = false;
  const auto pause = [] {
    if (!(is_paused = getpid() == owner)) // A child has left the fabric alone.
      return;
    device.opening.lock();
    device.main.endpoint().pause();
    for (OfiTransport &each : device.privates)
      each.endpoint().pause();
    device.domain.lock().lock();
  };
  const auto resume = [] {
    if (!is_paused)
      return;
    device.domain.lock().unlock();
    for (OfiTransport &each : device.privates)
      each.endpoint().resume();
    device.main.endpoint().resume();
    device.opening.unlock();
  };
  pthread_atfork(pause, resume, resume);
}

std::string version_text() {
  return fmt::format("{}.{}", FI_MAJOR(library().version()), FI_MINOR(library().version()));
}

std::string describe_protocols(const Candidate &candidate) {
  const std::string rules = describe_rules(candidate.protocols().rules());
  return candidate.traits.is_paced
             ? fmt::format("{}; pieces of {} for BBR", rules, format_size(paced_piece))
             : rules;
}

} // namespace

Fabric::Fabric(job::Job &job, const Settings &settings, const SegmentRanges &segments)
    : opener_(std::make_unique<Opener>(job, settings, segments)) {}

Fabric::~Fabric() = default;

void Fabric::agree() { device_ = opener_->agree(); }

void Fabric::start() {
  let_first_fork_pass();
  if (pins())
    pause_during_forks(*device_);
  device_->lifelines.start();
  if (device_->domain.traits().uses_sockets)
    device_->descriptor_reserve.start(device_->main.endpoint().raw().name());
}

Transport &Fabric::transport() { return device_->main; }

const memory::ExecutableSizes &Fabric::executable_of(WorldPe pe) {
  return device_->directory.executable_of(pe);
}

// A relay costs a NIC more than it does TCP, which copies anyway. So verbs gets half of the 8,192
// connections at which a host has been seen to stall, within what rxm's pools are pinned for.
std::optional<std::size_t> Fabric::suitable_connections(std::size_t pes_on_host) const {
  constexpr std::size_t few = 12, most_in_pools = 64, for_host = 4096;
  const ProviderTraits &traits = device_->domain.traits();
  if (traits.has_queue_pairs)
    return std::clamp(for_host / pes_on_host, few, most_in_pools);
  return traits.uses_sockets ? std::optional(few) : std::nullopt;
}

bool Fabric::pins() const { return device_->domain.pins(); }

std::size_t Fabric::registered_heap() const { return device_->registry.registered_heap(); }

std::uint64_t Fabric::register_heap_to(std::size_t end) {
  return device_->registry.register_heap_to(end);
}

void Fabric::add_heap_chunk(std::vector<std::uint64_t> keys) {
  device_->registry.add_chunk(std::move(keys));
}

void Fabric::drop_heap_chunk() { device_->registry.drop_chunk(); }

Window Fabric::open_window(Bytes range) { return device_->registry.open_window(range); }

void Fabric::close_window(Bytes range) { device_->registry.close_window(range); }

void Fabric::add_block(Place start, const Window &window) {
  device_->directory.add_block(start, window);
}

void Fabric::remove_block(Place start) { device_->directory.remove_block(start); }

void Fabric::expect_departures(bool expected) { device_->departures_expected = expected; }

void Fabric::close() {
  device_->registry.close();
  const std::lock_guard guard(device_->opening);
  device_->main.endpoint().close();
  if (device_->datagrams)
    device_->datagrams->close();
  for (OfiTransport &each : device_->privates)
    each.endpoint().close();
}

Summary Fabric::summary() const {
  const Candidate &choice = device_->domain.choice();
  return {version_text(),
          std::string(choice.provider()),
          std::string(choice.domain()),
          choice.traits.uses_sockets,
          pins(),
          opener_->failures()};
}

std::string Fabric::describe() const {
  const Domain &domain = device_->domain;
  return fmt::format("{}; {}datagrams; {} atomics; {}", domain.choice().describe(),
                     device_->datagrams ? "" : "no ",
                     domain.nic_does_atomics()              ? "NIC"
                     : domain.is_native({AtomicOp::add, 8}) ? "its own"
                                                            : "software",
                     describe_protocols(domain.choice()));
}

std::string describe_providers(const Settings &settings) {
  tune_providers(settings, "oshinfo", 1);
  const ProviderScope scope;
  std::string text = fmt::format("  libfabric {}\n", version_text());
  for (const bool one_host : {false, true}) {
    text += one_host ? "  Within one host:\n" : "  Between hosts:\n";
    try {
      std::vector<std::string> seen;
      for (const Candidate &candidate : find_candidates(settings, {.one_host = one_host})) {
        const std::string name = candidate.describe();
        if (std::ranges::count(seen, name) > 0)
          continue;
        seen.push_back(name);
        text += fmt::format(
            "    {}\n        {}\n        {}\n", name, describe_protocols(candidate),
            CostModel(candidate.protocols().largest_message(candidate.traits)).describe());
      }
    } catch (const Error &error) {
      text += fmt::format("    none: {}\n", error.what());
    }
  }
  return text;
}

} // namespace weft::fabric
