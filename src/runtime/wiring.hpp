// This PE's connections to the rest of the job. The first init makes them, and they last as long
// as the process, so a later init needs no help from the launcher.
#pragma once

#include "calls/sender.hpp"
#include "p2p/exchanger.hpp"
#include "rma/paths.hpp"
#include "runtime/address_book.hpp"

namespace weft::runtime {

struct Wiring {
  // Collective. Fills `segments`, leaving the heap's empty. The settings decide on `observer`.
  Wiring(job::Job &job, memory::Segments &segments, rma::Observer &observer);

  // What this PE chose, for SHMEM_DEBUG.
  std::string describe() const;

  // How many direct connections this PE asks to be held to. UINT32_MAX stands for no limit.
  std::uint32_t connection_budget() const;

  job::Job &job;
  const Settings settings;
  memory::HostMemory host;
  AddressBook addresses;
  rma::TeamBlocks team_blocks;
  const std::unique_ptr<fabric::Fabric> fabric;
  fabric::Targets targets;
  const std::unique_ptr<fabric::Network> network;
  progress::Engine engine;
  const std::unique_ptr<rma::Channels> channels;
  rma::Paths paths;
  am::Messenger messenger;
  p2p::Receiver receiver{messenger, settings.unexpected_limit};
  calls::Sender calls{receiver};
  p2p::Exchanger exchanger;
  const int pes_per_processor;
};

} // namespace weft::runtime
