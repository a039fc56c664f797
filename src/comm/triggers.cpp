#include "comm/triggers.hpp"

#include "comm/watch.hpp"

namespace weft::comm {

void Triggers::add(const std::shared_ptr<Triggered> &triggered) {
  std::unique_lock guard(lock_);
  waiting_[triggered->word].emplace(triggered->threshold, triggered);
  if (std::exchange(is_watching_, true))
    return;
  guard.unlock();
  engine_.start_task(reinterpret_cast<std::uintptr_t>(&waiting_), [this] {
    while (fire_due())
      Fiber::current()->yield();
  });
}

bool Triggers::cancel(const Triggered &triggered) {
  const std::lock_guard guard(lock_);
  const auto on_word = waiting_.find(triggered.word);
  if (on_word == waiting_.end())
    return false;
  ByThreshold &all = on_word->second;
  const auto [first, last] = all.equal_range(triggered.threshold);
  const auto found = std::find_if(
      first, last, [&](const auto &entry) { return entry.second.get() == &triggered; });
  if (found == last)
    return false;
  if (all.erase(found); all.empty())
    waiting_.erase(on_word);
  return true;
}

// Returns whether any still waits. Another fiber starts them, since that may have to wait for room.
bool Triggers::fire_due() {
  const std::lock_guard guard(lock_);
  std::vector<std::shared_ptr<Triggered>> due;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    auto &[word, all] = *next;
    const std::uint64_t value = load(word);
    for (; !all.empty() && all.begin()->first <= value; all.erase(all.begin()))
      due.push_back(all.begin()->second);
    next = all.empty() ? waiting_.erase(next) : std::next(next);
  }
  if (!due.empty())
    engine_.fibers.start(reinterpret_cast<std::uintptr_t>(this), [this, due = std::move(due)] {
      for (const auto &each : due) {
        if (each->before_start)
          each->before_start();
        context_.perform(each->op);
      }
      const std::vector<fabric::Tracker> trackers = context_.start_quiet();
      for (const auto &each : due) {
        each->trackers = trackers;
        each->has_started = true;
      }
      engine_.doorbell.ring();
    });
  return is_watching_ = !waiting_.empty();
}

} // namespace weft::comm
