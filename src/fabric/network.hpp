// The parts of an open fabric, and the messages between them and their like on other PEs.
#pragma once

#include "fabric/directory.hpp"
#include "fabric/fabric.hpp"
#include "fabric/inbox.hpp"
#include "fabric/progress_thread.hpp"

namespace weft::fabric {

struct Network final : Endpoint::Events {
  // Publishes its addresses under keys that name the round of the agreement.
  Network(job::Job &job, const Settings &settings, Candidate candidate, const job::Vantage &vantage,
          const SegmentRanges &segments, int round);

  void send(Endpoint &from, const Remote &to, Topic topic, Bytes head, Bytes body = {},
            Pending *delivered = nullptr);
  std::size_t largest_message() const;

  void on_message(Bytes message) override;
  void on_failure(std::optional<WorldPe> peer, std::string_view reason) override;
  void on_start() override { progress.note_work(); }
  void hand_up(Topic topic, WorldPe from, Bytes message);
  void on_answer(WorldPe from, Receipt receipt, Bytes read);

  const job::Job &job;
  const Aggregation aggregation;
  Domain domain;
  Endpoint endpoint;
  Registry registry;
  std::atomic<bool> departures_expected = false;
  job::Lifelines lifelines;
  Directory directory;
  Inbox inbox;
  Lane main_lane;
  ChannelPool channels;
  std::array<Handler, topic_count> handlers; // Of the layers above.
  std::atomic<bool> failing = false;
  ProgressThread progress;
};

} // namespace weft::fabric
