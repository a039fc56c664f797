// This PE's one mailbox, for the program's messages and notices, and for file I/O. Any thread may
// call anything here.
#pragma once

#include "p2p/exchanger.hpp"

namespace weft::p2p {

// A message matches only a receive with the same address.
struct Address {
  Traffic traffic = Traffic::message;
  std::uint64_t tag = am::message_tag;
};

struct Notice {
  WorldPe from;
  std::uint64_t id;
};

// A receive that no thread waits in. It must stay where it is until it is done or cancelled.
struct StartedReceive {
  StartedReceive(Routine routine, std::optional<WorldPe> from, MutableBytes into,
                 Address address = {})
      : routine(routine), posted(address.traffic, address.tag, from, into) {}

  const Routine routine;
  PostedReceive posted;
  std::atomic<bool> is_done = false;
};

// A send that no thread waits in.
struct StartedSend {
  StartedSend(Routine routine, WorldPe to, Bytes data, Address address = {})
      : routine(routine), to(to), data(data), address(address) {}

  const Routine routine;
  const WorldPe to;
  const Bytes data;
  const Address address;
  std::atomic<bool> is_done = false;

  // For a rendezvous.
  Offer offer{};
  Reply reply{};
  std::optional<PostedReceive> posted;
};

class Mailbox {
public:
  Mailbox(Receiver &receiver, Exchanger &exchanger)
      : receiver_(receiver), messenger_(receiver.messenger()), engine_(messenger_.engine()),
        exchanger_(exchanger) {}

  WorldPe me() const { return messenger_.me(); }

  void send(Routine routine, WorldPe to, Bytes data, Address address = {});
  Envelope receive(Routine routine, std::optional<WorldPe> from, MutableBytes into,
                   Address address = {});
  std::optional<Envelope> probe(std::optional<WorldPe> from, Address address = {});

  // Neither waits.
  void start(const std::shared_ptr<StartedSend> &send);
  void start(StartedReceive &receive);
  // Withdraws a posted receive that the progress thread looks after, unless it has been matched.
  bool cancel(PostedReceive &receive);
  // Posts one. `on_match` runs under the messenger's lock.
  void post_unattended(PostedReceive &receive, std::function<void()> on_match);

  // For a neighbour, after the data. Few enough instructions lie between the two stores for their
  // cache misses to overlap.
  [[gnu::always_inline]] void notify(Routine routine, WorldPe to, std::uint64_t id) {
    if (const std::uint64_t word = id; !messenger_.try_express(to, am::notice_message(word), false))
      notify_slowly(routine, to, id);
  }
  // For another host, before the notice goes into a batch behind its data.
  void await_credit_for_notice(Routine routine, WorldPe to);

  std::optional<Notice> take_notice();
  Notice await_notice(Routine routine);

private:
  bool is_eager(WorldPe to, Bytes data);
  void send_with_credit(Routine routine, WorldPe to, const Message &message);
  bool has_queued_sends(WorldPe to);
  void count_queued_send(WorldPe to, int change);
  void notify_slowly(Routine routine, WorldPe to, std::uint64_t id);
  void finish(Routine routine, const PostedReceive &receive);

  Receiver &receiver_;
  am::Messenger &messenger_;
  progress::Engine &engine_;
  Exchanger &exchanger_;

  // Started sends that wait for credit, by receiver. A later send must stay behind them.
  SpinLock lock_;
  std::unordered_map<WorldPe, int> queued_sends_;
  std::atomic<bool> has_any_queued_ = false;
};

} // namespace weft::p2p
