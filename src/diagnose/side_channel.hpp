// Messages between the PEs' diagnostics, of any size, which need nothing of the receiver's program.
#pragma once

#include "comm/context.hpp"
#include "comm/engine.hpp"

#include <map>

namespace weft::diagnose {

using Packet = std::vector<std::byte>;

inline Packet packet_of(std::initializer_list<Bytes> parts) {
  Packet packet;
  for (const Bytes part : parts)
    packet.insert(packet.end(), part.begin(), part.end());
  return packet;
}

inline Bytes bytes_of_text(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string text_in(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

// Any thread or fiber may send and ask.
class SideChannel {
public:
  enum class Topic : std::uint8_t {
    access,   // To the PE whose memory is accessed.
    releases, // What do the writes to this word tell its reader?
    witness,  // Which call of yours is this?
    settle,   // Answer once your races have been printed.
    warning,  // To PE 0: is this one new to the job?
    race,     // To PE 0: print this one, if it is new.
    summary,  // To PE 0: print how many races there were.
    tally,    // A PE's part of the profile.
    profile,  // To PE 0: write it now.
    reply
  };

  struct Reply {
    std::atomic<bool> has_come = false;
    Packet body;
  };

  explicit SideChannel(comm::Engine &engine);

  WorldPe me() const { return engine_.messenger.me(); }

  // Call these before another PE can use the topic. A listener runs under the messenger's lock, as
  // the message arrives. An answerer runs on a fiber, and so may ask in turn.
  void listen(Topic topic, std::function<void(Bytes)> listener);
  void answer(Topic topic, std::function<Packet(Bytes)> answerer);

  // A PE that computes reads its neighbours' messages within a tick while this is set, and
  // otherwise within a tenth of a second.
  void set_prompt(bool is_prompt) { engine_.note_unattended_receives(is_prompt ? 1 : -1); }

  // It arrives before this PE's later messages do.
  void send(WorldPe to, Topic topic, Bytes body) { post(to, nullptr, {0, topic}, body); }
  // It arrives before the context's next operation on that PE takes effect.
  void send_ahead(comm::Context &context, WorldPe to, Topic topic, Bytes body) {
    post(to, &context, {0, topic}, body);
  }
  // Takes in all that has arrived.
  void catch_up() { engine_.messenger.empty_inbox(); }

  std::shared_ptr<const Reply> start_asking(WorldPe to, Topic topic, Bytes question);
  Packet ask(WorldPe to, Topic topic, Bytes question = {});

  // For work that asks, where the caller cannot wait. The tasks of one topic run in order.
  void start_task(Topic topic, std::function<void()> task);

  // These wait while they answer the other PEs, which may be waiting for this one.
  void wait(auto &&condition) {
    wait_until([&] { return condition() || (serve(), condition()); });
  }
  bool wait(Clock::duration limit, auto &&condition) {
    return wait_at_most(limit, [&] { return condition() || (serve(), condition()); });
  }

private:
  struct [[gnu::packed]] Header {
    std::uint64_t number; // Unique at the sender. A reply has its question's.
    Topic topic;
    bool is_last = true;
  };

  void serve();
  void post(WorldPe to, comm::Context *ahead_of, Header header, Bytes body);
  void on_fragment(WorldPe from, Bytes fragment);
  void dispatch(WorldPe from, Header header, Bytes body);

  comm::Engine &engine_;
  std::atomic<std::uint64_t> numbered_ = 0;
  std::map<std::tuple<WorldPe, Topic, std::uint64_t>, Packet> begun_; // The messenger's lock.

  std::array<std::function<void(Bytes)>, static_cast<int>(Topic::reply)> listeners_;
  std::array<std::function<Packet(Bytes)>, static_cast<int>(Topic::reply)> answerers_;

  SpinLock lock_;
  std::map<std::uint64_t, std::shared_ptr<Reply>> awaited_;
};

} // namespace weft::diagnose
