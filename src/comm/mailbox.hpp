// This PE's one mailbox, for the program's messages and notices. Any thread may call anything here.
#pragma once

#include "comm/exchanger.hpp"

namespace weft::comm {

struct Notice {
  WorldPe from;
  std::uint64_t id;
};

// A receive that no thread waits in. It must stay where it is until it is done or cancelled.
struct StartedReceive {
  StartedReceive(Routine routine, std::optional<WorldPe> from, MutableBytes into)
      : routine(routine), posted(Traffic::message, message_tag, from, into) {}

  const Routine routine;
  PostedReceive posted;
  std::atomic<bool> is_done = false;
};

inline Message notice_message(const std::uint64_t &id) {
  return {Traffic::notice, notice_tag, bytes_of(id)};
}

class Mailbox {
public:
  Mailbox(Engine &engine, Exchanger &exchanger)
      : engine_(engine), messenger_(engine.messenger), exchanger_(exchanger) {}

  void send(Routine routine, WorldPe to, Bytes data);
  Envelope receive(Routine routine, std::optional<WorldPe> from, MutableBytes into);
  std::optional<Envelope> probe(std::optional<WorldPe> from);
  void start(StartedReceive &receive);
  bool cancel(StartedReceive &receive);

  // For a neighbour, after the data. Few enough instructions lie between the two stores for their
  // cache misses to overlap.
  [[gnu::always_inline]] void notify(Routine routine, WorldPe to, std::uint64_t id) {
    if (const std::uint64_t word = id; !messenger_.try_express(to, notice_message(word), false))
      notify_slowly(routine, to, id);
  }
  // For another host, before the notice goes into a batch behind its data.
  void await_credit_for_notice(Routine routine, WorldPe to);

  std::optional<Notice> take_notice();
  Notice await_notice(Routine routine);

private:
  void send_with_credit(Routine routine, WorldPe to, const Message &message);
  void notify_slowly(Routine routine, WorldPe to, std::uint64_t id);
  void finish(Routine routine, const PostedReceive &receive);

  Engine &engine_;
  Messenger &messenger_;
  Exchanger &exchanger_;
};

} // namespace weft::comm
