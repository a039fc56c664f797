// Questions and answers between the PEs' diagnostics, as active messages. They may have any size,
// and need nothing of the receiver's program.
#pragma once

#include "p2p/receiver.hpp"
#include "rma/context.hpp"

#include <map>

namespace weft::diagnose {

using am::Packet;
using am::packet_of;

inline Bytes bytes_of_text(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string text_in(Bytes bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

// Any thread or fiber may send and ask.
class SideChannel {
public:
  struct Reply {
    std::atomic<bool> has_come = false;
    Packet body;
  };

  explicit SideChannel(p2p::Receiver &receiver);

  WorldPe me() const { return messenger_.me(); }

  // Call these before another PE can send the kind. A listener runs under the messenger's lock, as
  // the message arrives. An answerer runs on a fiber, and so may ask in turn.
  void listen(am::Kind kind, std::function<void(Bytes)> listener);
  void answer(am::Kind kind, std::function<Packet(Bytes)> answerer);

  // A PE that computes reads its neighbours' messages within a tick while this is set, and
  // otherwise within a tenth of a second.
  void set_prompt(bool is_prompt) { receiver_.note_unattended_receives(is_prompt ? 1 : -1); }

  // It arrives before this PE's later messages do.
  void send(WorldPe to, am::Kind kind, Bytes body);
  // It arrives before the context's next operation on that PE takes effect.
  void send_ahead(rma::Context &context, WorldPe to, am::Kind kind, Bytes body);
  // Takes in all that has arrived.
  void catch_up() { messenger_.empty_inbox(); }

  std::shared_ptr<const Reply> start_asking(WorldPe to, am::Kind kind, Bytes question);
  Packet ask(WorldPe to, am::Kind kind, Bytes question = {});

  // For work that asks, where the caller cannot wait. The tasks of one kind run in order.
  void start_task(am::Kind kind, std::function<void()> task);

  // These wait while they answer the other PEs, which may be waiting for this one.
  void wait(auto &&condition) {
    wait_until([&] { return condition() || (serve(), condition()); });
  }
  bool wait(Clock::duration limit, auto &&condition) {
    return wait_at_most(limit, [&] { return condition() || (serve(), condition()); });
  }

private:
  void serve();
  void on_reply(Bytes body);

  p2p::Receiver &receiver_;
  am::Messenger &messenger_;
  progress::Engine &engine_;
  std::atomic<std::uint64_t> numbered_ = 0; // A question and its reply begin with one number.

  SpinLock lock_;
  std::map<std::uint64_t, std::shared_ptr<Reply>> awaited_;
};

} // namespace weft::diagnose
