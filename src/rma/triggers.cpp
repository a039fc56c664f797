#include "rma/triggers.hpp"

#include "rma/watch.hpp"

namespace weft::rma {
namespace {

// A turn sweeps so many words, and one more for each such time since an operation was added,
// cancelled or fired. That is several times what reading a word takes.
constexpr std::size_t shortest_sweep = 32;
constexpr Clock::duration quiet_time_per_word = std::chrono::nanoseconds(100);

// Of the operations that fire together, so many tell their targets.
constexpr std::size_t most_hints = 4;
// A triggered operation is writing this word, which may be the trigger of another.
constexpr am::Kind trigger_hint("trigger hint");

} // namespace

Triggers::Triggers(am::Messenger &messenger, const Paths &paths, Context &context)
    : messenger_(messenger), engine_(messenger.engine()), paths_(paths), context_(context) {
  messenger_.add_handler(trigger_hint, [this](WorldPe, Bytes hint) { on_hint(hint); });
}

void Triggers::add(const std::shared_ptr<Triggered> &triggered) {
  std::unique_lock guard(lock_);
  const TriggerWord word = triggered->word;
  if (!places_.contains(word))
    places_[word] = watched_.insert(watched_.end(), {word, {}});
  triggered->serial = added_++;
  places_[word]->waiting[{triggered->threshold, triggered->serial}] = triggered;
  ++waiting_count_;
  last_change_ = Clock::now();
  expect(word);
  if (std::exchange(is_watching_, true))
    return;
  guard.unlock();
  engine_.start_task(reinterpret_cast<std::uintptr_t>(&watched_), [this] {
    while (take_turn())
      Fiber::current()->yield();
  });
}

bool Triggers::cancel(const Triggered &triggered) {
  const std::lock_guard guard(lock_);
  const auto found = places_.find(triggered.word);
  if (found == places_.end() ||
      found->second->waiting.erase({triggered.threshold, triggered.serial}) == 0)
    return false;
  --waiting_count_;
  last_change_ = Clock::now();
  drop_if_unused(found->second);
  return true;
}

bool Triggers::has_started(const Triggered &triggered) {
  if (triggered.has_started)
    return true;
  if (load(triggered.word) >= triggered.threshold)
    expect(triggered.word);
  return false;
}

Triggers::List Triggers::withdraw_all() {
  const std::lock_guard guard(lock_);
  List due;
  sweep(watched_.size(), due);
  start(std::move(due));

  List withdrawn;
  while (!watched_.empty()) {
    for (const auto &[key, triggered] : std::exchange(watched_.front().waiting, {}))
      withdrawn.push_back(triggered);
    drop_if_unused(watched_.begin());
  }
  waiting_count_ = 0;
  return withdrawn;
}

void Triggers::expect(TriggerWord word) {
  if (likely_[guesses_ % likely_.size()] != word)
    likely_[++guesses_ % likely_.size()] = word;
}

// What an operation writes may well be the next link's word.
void Triggers::send_hint(const Operation &op) {
  const WorldPe target{op.pe};
  if (const auto location = paths_.locate_on(target, op.has_word() ? op.word : op.dest))
    messenger_.send(target, trigger_hint, bytes_of(*location));
}

// A team's block lies beyond the end of the heap's segment, so the sum is not checked.
void Triggers::on_hint(Bytes hint) {
  const auto location = take<memory::Location>(hint);
  if (!location || location->segment >= memory::segment_count)
    return;
  const std::byte *segment = paths_.host.own_ranges()[location->segment].data();
  expect(
      reinterpret_cast<TriggerWord>(reinterpret_cast<std::uintptr_t>(segment) + location->offset));
}

// Returns whether any operation still waits.
bool Triggers::take_turn() {
  const std::lock_guard guard(lock_);
  List due;
  std::size_t most_misses = shortest_sweep;
  if (watched_.size() > shortest_sweep) {
    for (const TriggerWord word : likely_)
      if (const auto found = places_.find(word); found != places_.end())
        collect_due(found->second, due);
    if (due.empty())
      most_misses += (Clock::now() - last_change_) / quiet_time_per_word;
  }
  sweep(most_misses, due);
  start(std::move(due));
  return is_watching_ = !watched_.empty();
}

// Returns whether there was any. Programs tend to add operations in the order in which they will
// fire, or in the opposite one.
bool Triggers::collect_due(Place place, List &due) {
  auto &waiting = place->waiting;
  const std::uint64_t value = load(place->word);
  const auto is_due = [&] { return !waiting.empty() && waiting.begin()->first.first <= value; };
  if (!is_due())
    return false;
  for (; is_due(); --waiting_count_)
    due.push_back(std::move(waiting.extract(waiting.begin()).mapped()));

  expect(place->word);
  if (place != watched_.begin())
    expect(std::prev(place)->word);
  if (std::next(place) != watched_.end())
    expect(std::next(place)->word);
  drop_if_unused(place);
  return true;
}

// Reads each word once at most, from where the last sweep stopped.
void Triggers::sweep(std::size_t most_misses, List &due) {
  for (std::size_t left = watched_.size(); left > 0 && most_misses > 0; --left) {
    if (next_to_sweep_ == watched_.end())
      next_to_sweep_ = watched_.begin();
    if (!collect_due(next_to_sweep_++, due))
      --most_misses;
  }
}

void Triggers::drop_if_unused(Place place) {
  if (!place->waiting.empty())
    return;
  if (next_to_sweep_ == place)
    ++next_to_sweep_;
  places_.erase(place->word);
  watched_.erase(place);
}

// Another fiber starts them, since that may have to wait for room. A PE with few operations
// waiting sends no hints: its targets probably have few too, and read all their words at each turn.
void Triggers::start(List due) {
  if (due.empty())
    return;
  last_change_ = Clock::now();
  const std::size_t hints = waiting_count_ > shortest_sweep ? std::min(due.size(), most_hints) : 0;
  engine_.fibers.start(reinterpret_cast<std::uintptr_t>(this), [this, hints, due = std::move(due)] {
    for (const auto &each : due) {
      if (each->before_start)
        each->before_start();
      context_.perform(each->op);
    }
    const std::vector<Tracker> trackers = context_.start_quiet();
    for (const auto &each : std::span(due).last(hints))
      send_hint(each->op);
    for (const auto &each : due) {
      each->trackers = trackers;
      each->has_started = true;
    }
    engine_.doorbell.ring();
  });
}

} // namespace weft::rma
