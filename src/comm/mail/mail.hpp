// This PE's one mailbox, for the program's messages and notices. It shares the links of the
// collectives. Any thread may call anything here.
#pragma once

#include "base/stall.hpp"
#include "comm/mail/notices.hpp"
#include "comm/mail/receives.hpp"

#include <condition_variable>

namespace weft::comm {

// The object must last as long as the process.
class Mail {
public:
  // Call before the fabric starts.
  Mail(PostOffice &post, Workers &workers);

  void send(Routine routine, WorldPe to, Bytes message);
  Envelope receive(Routine routine, std::optional<WorldPe> from, MutableBytes into);
  std::optional<Envelope> probe(std::optional<WorldPe> from);

  // For a receive that nobody waits in. It must stay where it is until it is done or cancelled.
  void post(PostedReceive &receive);
  bool cancel(PostedReceive &receive) { return receives_.cancel(receive); }

  // The first is for a neighbour, after the data. The second comes before a notice in a batch.
  void notify(Routine routine, WorldPe to, std::uint64_t id);
  void await_room_for_notice(Routine routine, WorldPe to);
  std::optional<Notice> take_notice();

  // A small copy to a neighbour, and then notify(), in less time.
  void write_and_notify(Routine routine, WorldPe to, std::uint64_t id, std::byte *dest, Bytes data);

  // For the last finalize, once every PE has come to it.
  void discard_unread();

  // Does what can be done now, and returns whether there was anything.
  bool advance();
  std::uint64_t advances() const { return advances_; }

  // The program has looked for something in vain. That may lie behind mail that nobody has read, or
  // hang on a PE that waits to send here. So senders are held back only by a PE that is getting
  // through its mail, or is busy with something else.
  void note_nothing_found();

  // As wait_for_others(), but it advances.
  void wait(auto &&condition, auto &&explain) {
    Stall stall;
    for (Waiter waiter; advance(), !condition(); waiter.pause()) {
      if (waiter.is_long())
        note_nothing_found();
      stall.note(waiter, explain);
    }
  }

private:
  void dispatch(Routine routine, WorldPe to, const Letter &letter);
  void wait_for_receiver(Routine routine, WorldPe to, auto &&condition);
  void report_hold_up(WorldPe to);
  bool has_held_up_senders() const {
    return post_.paths().host.own().life_signs().has_held_up_mail;
  }
  // Relaxed, since it only times a decision.
  void note_delivery() { has_delivered_.store(true, std::memory_order_relaxed); }
  void leave_to_carrier();
  void carry();

  PostOffice &post_;
  Outgoing outgoing_;
  Receives receives_;
  Notices notices_;
  std::atomic<std::uint64_t> announced_ = 0;
  std::atomic<std::uint64_t> advances_ = 0;
  std::atomic<bool> has_delivered_ = true; // Since the last review.
  std::atomic<Clock::time_point> next_review_{};

  // The carrier is a thread that advances while the program does not.
  std::once_flag carrier_started_;
  std::mutex carrier_lock_;
  std::condition_variable carrier_needed_;
  std::atomic<bool> is_carrier_awake_ = false;
};

} // namespace weft::comm
