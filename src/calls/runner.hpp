// The receiving side of remote calls: the table of handlers, and running them one at a time.
// Batches wait as unexpected messages until a thread of the program's asks for that.
#pragma once

#include "base/error.hpp"
#include "calls/sender.hpp"

#include <weft/extensions.h>

#include <list>

namespace weft::calls {

// Any thread may call anything here, a handler's too.
class Runner {
public:
  struct Handler {
    shmemx_handler_t function = nullptr;
    void *argument = nullptr;
    const void *state = nullptr; // The program's argument, which a checker may have wrapped.
    std::string origin = {};     // As in ", registered at main.c:7 (main)", if that is known.
  };

  explicit Runner(p2p::Receiver &receiver) : receiver_(receiver) {}

  // Numbers count up and are not reused, so PEs that register in one order agree on them.
  int add(Routine routine, Handler handler);
  void remove(Routine routine, int handler);
  bool was_added(int handler) const {
    return static_cast<unsigned>(handler) < added_.load(std::memory_order_relaxed);
  }
  [[noreturn]] void fail_unknown(Routine routine, int handler) const;

  // Takes a turn: runs as many calls as have arrived by now, unless a handler is running. Returns
  // whether there were any.
  bool run(Routine routine);
  std::uint64_t turns() const { return turns_; }
  bool has_work() {
    return !is_running() && receiver_.unreceived(Traffic::call) > 0 && can_take_any();
  }

  bool is_running() const { return runner_.load(std::memory_order_relaxed) != pthread_t{}; }
  bool is_running_here() const { return runner_.load(std::memory_order_relaxed) == pthread_self(); }

  // Of the handlers that have returned.
  std::uint64_t finished() const { return finished_; }

  // While main's frames may be gone, a call fails if its handler's state lies in this range.
  void distrust(Bytes stack);

  void clear(); // For the last finalize.

private:
  // Until a long call is admitted, its fragments stay unexpected, and so hold its sender back.
  struct BegunCall {
    WorldPe from;
    LongCall head;
    am::Packet payload = {};
  };
  using BegunCalls = std::list<BegunCall>;

  bool can_take_any();
  void check_state(Routine routine, WorldPe from, int handler) const;
  // The payloads lie as in a batch, and `first` is the first.
  void run_calls(Routine routine, WorldPe from, int handler, Bytes first, std::size_t count);
  void run_batch(Routine routine, WorldPe from, Bytes calls);
  std::optional<Message> receive(am::FixedTag tag, std::optional<WorldPe> &from);
  void run_arrived(Routine routine, std::size_t arrived);
  BegunCalls::iterator first_not_admitted();
  void continue_long_call(Routine routine, BegunCalls::iterator call);

  p2p::Receiver &receiver_;
  std::atomic<unsigned> added_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> turns_ = 0;
  std::atomic<pthread_t> runner_{};

  std::recursive_mutex lock_; // Guards the rest, and is held while handlers run.
  std::vector<Handler> handlers_;
  std::size_t first_of_this_init_ = 0;
  Bytes distrusted_;
  std::vector<std::byte> batch_;
  BegunCalls long_calls_; // Oldest first, and at most one from each PE.
  std::atomic<bool> has_long_calls_ = false;
};

} // namespace weft::calls
