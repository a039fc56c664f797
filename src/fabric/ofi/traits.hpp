// What fi_getinfo does not tell about a provider. Each fact comes from that provider's source.
#pragma once

#include <string_view>

namespace weft::fabric {

struct ProviderTraits {
  std::string_view name;
  bool uses_sockets = false;
  bool cpu_atomics = false; // It applies atomics with the CPU's, so neighbours may race with it.
  bool wakes = true;        // Its wait descriptor becomes ready for incoming messages.
  bool crosses_hosts = true;
  bool adds_endpoints = true;   // Further ones are safe to open, and let threads work apart.
  bool scales_endpoints = true; // If it offers scalable endpoints, they are sound.

  // It moves a message of any size from socket to receive buffer, with no protocol of its own.
  bool streams_messages = false;
  // Its sockets space their segments out with a timer, as BBR congestion control does.
  bool is_paced = false;
  // Each peer takes one of the NIC's queue pairs.
  bool has_queue_pairs = false;
  // It pins buffers of its own on first need, and if it cannot, retries for ever.
  bool pins_pools = false;
  // It strips FI_DELIVERY_COMPLETE, so a write completes when the target's NIC acknowledges it.
  // Operations on one connection do stay in order.
  bool acknowledges_early = false;
  // Though it pins, it can itself map any memory as a local buffer, read-only memory too.
  bool maps_any_buffer = false;
  // Reading the completion queue may turn its interrupts off, until the next fi_trywait.
  bool polling_disarms = false;
  // Inserting an address and registering memory move tables that transfers read with no lock.
  bool needs_domain_lock = false;
  // It installs signal handlers of its own as it opens.
  bool takes_signals = false;
  // It reports a lasting want of send buffers as FI_ENOSPC, rather than FI_EAGAIN.
  bool is_busy_with_enospc = false;
  // Its fi_trywait does nothing, so a queue's descriptor stays ready for good. fi_wait on a wait
  // set does clear it.
  bool needs_wait_set = false;
};

// Best first. A provider that is not here is used only when the settings name it.
inline constexpr ProviderTraits known_providers[] = {
    {.name = "cxi", .maps_any_buffer = true, .polling_disarms = true},
    // Every endpoint takes one lock of the domain's, and pins thousands of packets.
    {.name = "efa", .wakes = false, .adds_endpoints = false},
    // Every endpoint takes one of the NIC's few hardware contexts.
    {.name = "opx",
     .wakes = false,
     .adds_endpoints = false,
     .needs_domain_lock = true,
     .takes_signals = true},
    {.name = "verbs;ofi_rxm",
     .cpu_atomics = true,
     .has_queue_pairs = true,
     .pins_pools = true,
     .acknowledges_early = true},
    // The first operation on a scalable endpoint spins until that endpoint is polled, so two
    // progress threads could wait for each other.
    {.name = "psm3", .wakes = false, .scales_endpoints = false, .is_busy_with_enospc = true},
    // These two need no rxm. net became tcp in 1.18, and its regions got their lock in 1.18.2.
    {.name = "tcp", .uses_sockets = true, .streams_messages = true, .needs_domain_lock = true},
    {.name = "net",
     .uses_sockets = true,
     .streams_messages = true,
     .needs_domain_lock = true,
     .needs_wait_set = true},
    {.name = "tcp;ofi_rxm", .uses_sockets = true, .cpu_atomics = true},
    // Its wait descriptor stays ready for good, so a thread that slept on it would spin.
    {.name = "net;ofi_rxm", .uses_sockets = true, .cpu_atomics = true, .wakes = false},
    // Its atomics are the CPU's, but in 1.17 a run of non-fetching ones crashes it.
    // In 2.6 it maps each new peer into every endpoint, even one that is still being opened.
    {.name = "shm", .wakes = false, .crosses_hosts = false, .adds_endpoints = false},
    {.name = "sockets", .uses_sockets = true, .cpu_atomics = true, .wakes = false},
};

} // namespace weft::fabric
