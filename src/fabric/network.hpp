// The parts of an open fabric, and the messages between them and their like on other PEs.
#pragma once

#include "fabric/directory.hpp"
#include "fabric/fabric.hpp"
#include "fabric/progress_thread.hpp"
#include "fabric/software_atomics.hpp"

namespace weft::fabric {

struct Network final : Endpoint::Events {
  Network(job::Job &job, const Settings &settings, Candidate candidate,
          const SegmentRanges &segments);

  void send(WorldPe to, Topic topic, Bytes head, Bytes body = {}, Pending *delivered = nullptr);
  std::size_t largest_message() const;

  // For the program's threads.
  bool poll();

  void on_message(Bytes message) override;
  void on_failure(std::optional<WorldPe> peer, std::string_view reason) override;
  void on_start() override { progress.note_start(); }

  const job::Job &job;
  Domain domain;
  Endpoint endpoint;
  Directory directory;
  std::array<Handler, topic_count> handlers;
  SoftwareAtomics software_atomics;
  std::atomic<bool> departures_expected = false;
  std::atomic<bool> failing = false;
  ProgressThread progress;
};

} // namespace weft::fabric
