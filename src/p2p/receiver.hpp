// The receiving side of tagged messages. It joins the messenger to the matcher, and decides when a
// sender gets credit for messages that nobody has received yet.
//
// Only the two that say so wait, and any thread may call anything.
#pragma once

#include "am/messenger.hpp"
#include "p2p/matcher.hpp"

#include <deque>

namespace weft::p2p {

class Receiver final : am::Matching, progress::Source {
public:
  Receiver(am::Messenger &messenger, std::size_t unexpected_limit);

  am::Messenger &messenger() const { return messenger_; }

  // The quick way to wait for a neighbour, or for any: with nothing posted, take the next message
  // if it is the one awaited, and is whole and fits.
  using Look = am::Messenger::Look;
  Look receive_directly(WorldPe from, Traffic traffic, std::uint64_t tag, MutableBytes into);
  Look receive_directly(Traffic traffic, std::uint64_t tag, MutableBytes into);

  // Waits a little with those, whose arguments these are. That spares a short wait the matcher. If
  // it returns nothing, the caller must post a receive.
  [[gnu::always_inline]] std::optional<Envelope> await_directly(auto... arguments) {
    Look look = receive_directly(arguments...);
    if (look.outcome == Look::nothing_yet && !Fiber::current()) {
      Waiter waiter(WaitsFor::other_pes, &messenger_.engine());
      for (int tries = 0;
           look.outcome == Look::nothing_yet && tries < direct_tries && !waiter.has_just_slept();
           ++tries) {
        waiter.pause();
        look = receive_directly(arguments...);
      }
    }
    return look.outcome == Look::received ? std::optional(Envelope{look.from, look.size})
                                          : std::nullopt;
  }

  // Posts a receive, and waits for its message. `explain` returns an Awaited, and `while_long` is
  // called after each sleep.
  void await(PostedReceive &receive, auto &&explain, auto &&while_long) {
    if (Fiber *fiber = Fiber::current()) [[unlikely]]
      return await_on(*fiber, receive);
    post(receive);
    const bool is_remote = receive.from && !messenger_.is_neighbour(*receive.from);
    Waiter waiter(is_remote ? WaitsFor::other_host : WaitsFor::other_pes, &messenger_.engine());
    for (Stall stall; !receive.is_matched; poll(receive)) {
      if (waiter.has_just_slept()) [[unlikely]] {
        stall.note(waiter, explain);
        while_long();
      }
      waiter.pause();
    }
  }

  // Counts the posted receives that no thread waits in. The progress thread looks after them.
  void note_unattended_receives(int change);

  void post(PostedReceive &receive);
  bool try_receive(PostedReceive &receive); // It is not posted.
  bool cancel(PostedReceive &receive);      // False if it has been matched already.
  std::optional<Envelope> probe(std::uint64_t tag, std::optional<WorldPe> from);
  bool poll(const PostedReceive &awaited) {
    return messenger_.poll(peer_of(awaited.from), &awaited.is_matched);
  }

  // Extends credit to the peers that have run out, and on which this PE may depend. Those are the
  // ones that its collectives wait for. If its program waits, they include all senders of messages,
  // notices and calls; and if it waits to send in a collective, all that are not just ahead in that
  // one.
  struct Need {
    bool program_waits = false;
    std::optional<std::uint64_t> sending_tag = {};
  };
  bool extend_credit(Need need) {
    return messenger_.has_exhausted_peers() && extend_credit_slowly(need);
  }
  // While a thread here runs handlers, or waits for calls to run, a caller gets extended credit
  // only for a plea. It makes one if a handler of its own is waiting. Any other caller runs
  // handlers as it waits, so it holds up nobody, and more credit would only let it fill the limit.
  class RunningCalls {
  public:
    explicit RunningCalls(Receiver &receiver) : count_(receiver.threads_running_calls_) {
      ++count_;
    }
    RunningCalls(const RunningCalls &) = delete;
    RunningCalls &operator=(const RunningCalls &) = delete;
    ~RunningCalls() { --count_; }

  private:
    std::atomic<int> &count_;
  };
  // A PE that has reached its limit refuses the plea. The handler then keeps its calls, and goes
  // on.
  void plead_with(WorldPe pe);
  bool take_refusal(WorldPe pe) { return peer(pe).has_refused.exchange(false); }

  std::size_t unreceived(Traffic traffic); // The cost of its unexpected messages.
  // Whether a sender is out of credit because the limit has been reached.
  bool is_at_limit();

  // For the last finalize, once no PE has a message of the program's on its way.
  Matcher::Census count_unreceived(Traffic traffic);
  void discard_unreceived();

private:
  struct Peer : am::Peer, Matcher::Source {
    explicit Peer(WorldPe pe) : am::Peer(pe), Matcher::Source(pe) {}
    bool has_pleaded = false;
    std::atomic<bool> has_refused = false;
  };
  using Guard = am::Messenger::Guard;

  // A longer wait needs a posted receive, for credit and for reports of hangs.
  static constexpr int direct_tries = 64;

  bool serve(progress::Occasion occasion) override {
    return extend_credit({.program_waits = occasion == progress::Occasion::program_waits});
  }
  bool needs_serving() const override { return unattended_receives_ > 0; }

  am::Peer &make_peer(WorldPe pe) override { return peers_.emplace_back(pe); }
  bool deliver(am::Peer &from, const Message &message) override {
    return matcher_.deliver(static_cast<Peer &>(from), message);
  }

  Peer &peer(WorldPe pe) { return static_cast<Peer &>(messenger_.peer(pe)); }
  Peer *peer_of(std::optional<WorldPe> pe) { return pe ? &peer(*pe) : nullptr; }
  bool extend_credit_slowly(Need need);
  void await_on(Fiber &fiber, PostedReceive &receive);

  // These need the messenger's lock.
  bool take_unexpected(PostedReceive &receive, Peer *from);
  bool is_full(Traffic traffic) const;
  bool depends_on(Peer &from, Traffic traffic, Need need);

  am::Messenger &messenger_;
  Matcher matcher_;
  const std::size_t unexpected_limit_;
  std::deque<Peer> peers_;
  std::atomic<int> threads_running_calls_ = 0;
  std::atomic<int> unattended_receives_ = 0;
};

} // namespace weft::p2p
