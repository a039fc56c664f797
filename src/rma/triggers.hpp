// Operations that start when a word of this PE's memory reaches a threshold. A neighbour's store
// announces nothing, so one fiber watches all the words, for as long as any operation waits.
//
// Reading every word at each turn would make a chain of N operations cost N squared. So a turn
// reads a few words that are likely to be raised next, and then goes on round the rest. The longer
// nothing has happened, the further it goes, up to all of them. A wrong guess costs only time.
#pragma once

#include "am/messenger.hpp"
#include "rma/context.hpp"

#include <list>
#include <map>
#include <unordered_map>

namespace weft::rma {

using TriggerWord = const volatile std::uint64_t *;

struct Triggered {
  Triggered(const Operation &op, TriggerWord word, std::uint64_t threshold)
      : op(op), word(word), threshold(threshold) {}

  const Operation op;
  const volatile std::uint64_t *const word;
  const std::uint64_t threshold;

  std::uint64_t serial = 0;           // Set by Triggers::add().
  std::function<void()> before_start; // Runs on a fiber, if it is set.
  std::atomic<bool> has_started = false;
  std::vector<Tracker> trackers; // After that, these follow it.
};

// Any thread may call anything here.
class Triggers {
public:
  Triggers(am::Messenger &messenger, const Paths &paths, Context &context);

  // The operation's arguments have been checked.
  void add(const std::shared_ptr<Triggered> &triggered);
  // False if it has fired.
  bool cancel(const Triggered &triggered);
  // Whether it has started. If it is only due, the next turn finds it.
  bool has_started(const Triggered &triggered);

  // For the last finalize: fires the operations that are due, and withdraws and returns the rest.
  using List = std::vector<std::shared_ptr<Triggered>>;
  List withdraw_all();

private:
  struct Watched {
    TriggerWord word;
    // By threshold, and then by serial number.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<Triggered>> waiting;
  };
  using Place = std::list<Watched>::iterator;

  void expect(TriggerWord word);
  void send_hint(const Operation &op);
  void on_hint(Bytes hint);
  bool take_turn();

  // These need the lock.
  bool collect_due(Place place, List &due);
  void sweep(std::size_t most_misses, List &due);
  void drop_if_unused(Place place);
  void start(List due);

  am::Messenger &messenger_;
  progress::Engine &engine_;
  const Paths &paths_;
  Context &context_;

  // The latest guesses. They are only compared with the watched words, and never read through.
  std::array<std::atomic<TriggerWord>, 16> likely_{};
  std::atomic<std::size_t> guesses_ = 0;

  std::mutex lock_;
  std::list<Watched> watched_; // Oldest first.
  std::unordered_map<TriggerWord, Place> places_;
  Place next_to_sweep_ = watched_.end();
  std::size_t waiting_count_ = 0;
  std::uint64_t added_ = 0;
  Clock::time_point last_change_;
  bool is_watching_ = false;
};

} // namespace weft::rma
