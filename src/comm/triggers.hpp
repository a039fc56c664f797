// Operations that start when a word of this PE's memory reaches a threshold. A neighbour's store
// announces nothing, so one fiber watches all the words, for as long as any operation waits.
#pragma once

#include "comm/context.hpp"
#include "comm/engine.hpp"

#include <map>

namespace weft::comm {

struct Triggered {
  Triggered(const Operation &op, const volatile std::uint64_t *word, std::uint64_t threshold)
      : op(op), word(word), threshold(threshold) {}

  const Operation op;
  const volatile std::uint64_t *const word;
  const std::uint64_t threshold;

  std::function<void()> before_start; // Runs on a fiber, if it is set.
  std::atomic<bool> has_started = false;
  std::vector<fabric::Tracker> trackers; // After that, these follow it.
};

// Any thread may call anything here.
class Triggers {
public:
  Triggers(Engine &engine, Context &context) : engine_(engine), context_(context) {}

  // The operation's arguments have been checked.
  void add(const std::shared_ptr<Triggered> &triggered);
  // False if it has fired.
  bool cancel(const Triggered &triggered);

private:
  using ByThreshold = std::multimap<std::uint64_t, std::shared_ptr<Triggered>>;

  bool fire_due();

  Engine &engine_;
  Context &context_;

  std::mutex lock_;
  std::map<const volatile std::uint64_t *, ByThreshold> waiting_;
  bool is_watching_ = false;
};

} // namespace weft::comm
