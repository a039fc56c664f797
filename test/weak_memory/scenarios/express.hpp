// Threads 0 and 1 are two neighbours. Thread 2 is a second thread of PE 0.
#pragma once

#include "numbered.hpp"

namespace weak_memory {

class NeighbourScenario : public Scenario {
protected:
  // A tag must go through the inbox once before the express line can carry it.
  NeighbourScenario() {
    for (int pe = 0; pe < 2; ++pe) {
      send(pe, one_word, true);
      take_in(1 - pe);
    }
  }

  void send(int pe, std::size_t size, bool will_be_polled) {
    const auto send = [&](const Message &message) {
      return neighbours[pe].try_send(message, will_be_polled);
    };
    expect(streams[pe].try_send(size, send), "the inbox has room");
  }

  Express &express_of(int pe) { return neighbours[pe].express.value(); } // NOLINT: it has one.

  void take_express(int pe) {
    for (Express &express = express_of(pe); express.has_message(); express.pop())
      streams[1 - pe].receive(express.message());
  }

  // The steps of Messenger::take_in().
  void take_in(int pe) {
    take_express(pe);
    while (readers[pe].has_message()) {
      const Message message = readers[pe].message();
      take_express(pe);
      streams[1 - pe].receive(message);
      readers[pe].pop();
      express_of(pe).note_taken_by_inbox(message);
    }
  }

  std::array<Inbox, 2> inboxes{};
  std::array<InboxReader, 2> readers{InboxReader(inboxes[0]), InboxReader(inboxes[1])};
  std::array<am::Neighbour, 2> neighbours{
      {{inboxes[0], 0, inboxes[1], 1}, {inboxes[1], 1, inboxes[0], 0}}};
  std::array<Numbered, 2> streams; // By sender.
};

// Both PEs send and poll at random. A message that is too long, or that finds the line full, takes
// the inbox, and must keep its place among the others.
template <int count>
struct BothWays : NeighbourScenario {
  void run(int pe) override {
    if (pe == 2) { // Any thread may look for messages, without a lock.
      express_of(0).has_message();
      readers[0].has_message();
      return;
    }
    while (streams[pe].sent < count)
      if (random_below(2))
        send(pe, random_below(5) ? one_word : 2 * one_word, true);
      else
        take_in(pe);
    spin_until([&] {
      take_in(pe);
      return streams[1 - pe].received == count;
    });
  }
};

// PE 0 lists the line as watched, as Messenger::pop_inbox() does. Once PE 1 has relied on that, all
// of PE 0's threads must find the line in the list, or their polls would miss the message.
struct WatchedLine : NeighbourScenario {
  void run(int thread) override {
    if (thread == 0) {
      is_listed = true;
      express_of(0).promise_to_watch();
    } else if (thread == 1) {
      const auto send = [&](const Message &message) {
        return neighbours[1].try_express(message, false);
      };
      spin_until([&] { return streams[1].try_send(one_word, send); });
      has_sent.announce();
    } else {
      has_sent.await();
      expect(is_listed && express_of(0).has_message(), "a poll finds a watched line's message");
    }
  }

  bool is_listed = false;
  Event has_sent;
};

} // namespace weak_memory
