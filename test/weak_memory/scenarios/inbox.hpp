// Threads 0 and 1 write to an inbox, and thread 2 reads it.
#pragma once

#include "numbered.hpp"

namespace weak_memory {

class InboxScenario : public Scenario {
public:
  void finish() override {
    while (reader.has_message())
      take();
    for (const Numbered &stream : streams)
      expect(stream.received == stream.sent, "no message is lost");
  }

protected:
  static constexpr int reading_thread = 2;

  bool try_send(int sender, std::size_t size) {
    return streams[sender].try_send(
        size, [&](const Message &message) { return writers[sender].try_send(message); });
  }

  void fill_with(std::size_t size) {
    while (try_send(0, size)) {
    }
  }

  void take() {
    spin_until([&] { return reader.has_message(); });
    streams.at(reader.sender()).receive(reader.message());
    reader.pop();
  }

  // Each writer sends `count` messages, and the reader takes as many as they send together.
  void take_part(int thread, int count, std::size_t size) {
    for (int done = 0; done < (thread == reading_thread ? 2 * count : count); ++done)
      if (thread == reading_thread)
        take();
      else
        spin_until([&] { return try_send(thread, size); });
  }

  Inbox inbox{};
  std::array<InboxWriter, 2> writers{{{inbox, 0}, {inbox, 1}}};
  InboxReader reader{inbox};
  std::array<Numbered, 2> streams;
};

struct EmptyInbox : InboxScenario {
  void run(int thread) override { take_part(thread, 2, random_below(2) ? one_word : in_ring); }
};

// A writer can only use a slot that the reader has just left.
struct FullSlots : InboxScenario {
  FullSlots() { fill_with(one_word); }
  void run(int thread) override { take_part(thread, 2, one_word); }
};

// The same for the ring. In half of the runs, a body runs on past the ring's end.
struct FullRing : InboxScenario {
  FullRing() {
    if (random_below(2)) {
      try_send(0, cache_line);
      take();
    }
    for (int count = 0; count < 4; ++count)
      try_send(1, in_ring);
    fill_with(Inbox::largest_body);
    fill_with(in_ring);
  }
  void run(int thread) override { take_part(thread, 2, in_ring); }
};

// One writer's slot passes through the reader to the other writer.
struct InboxLap : InboxScenario {
  void run(int thread) override { take_part(thread, Inbox::slot_count / 2 + 20, one_word); }
};

// As in Messenger::empty_inbox(), which follows a barrier.
struct EmptiedInbox : InboxScenario {
  void run(int thread) override {
    if (thread != reading_thread) {
      take_part(thread, 2, one_word);
      has_sent[thread].announce();
      return;
    }
    has_sent[0].await();
    for (const std::uint32_t begun = reader.count_begun(); !reader.has_taken(begun);)
      take();
    expect(streams[0].received == 2, "the count has all that was sent before the barrier");
  }

  std::array<Event, 2> has_sent;
};

} // namespace weak_memory
