// Part of <shmem.hpp>: a container's updates wait on their own PE for a while, so that those to one
// key can be combined into one call.
//
// No timer and no hook in the library sends them. While any are held, the PE has a call to itself
// on its way, the reminder. A call barrier cannot end before that has run, and it sends them.
#ifndef WEFT_CXX_HELD_UPDATES_HPP
#define WEFT_CXX_HELD_UPDATES_HPP

#include <weft/cxx/calls.hpp>
#include <weft/cxx/reductions.hpp>
#include <weft/cxx/short_text.hpp>
#include <weft/cxx/table.hpp>

#include <map>

namespace shmem::detail {

// About how much memory a value has outside itself.
template <class T>
std::size_t weight_of(const T &value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return value.size();
  } else if constexpr (std::is_trivially_copy_constructible_v<T>) {
    return 0;
  } else {
    writer out;
    detail::encode(out, value);
    return out.size();
  }
}

// The first two stages of an update.
template <class Key, class Value>
struct held_table {
  // Returns about how much memory that has taken.
  template <class Merge>
  std::size_t combine_fresh(Merge merge) {
    std::size_t bytes = 0, next = combined.size();
    for (const auto &[key, value] : fresh)
      bytes += weight_of(value);
    combined.emplace_all(fresh, merge);
    fresh.clear();
    for (; next < combined.size(); ++next)
      bytes += sizeof combined.all[next] + weight_of(combined.all[next].first);
    return bytes;
  }

  std::vector<std::pair<Key, Value>> fresh;
  table<Key, Value> combined;
};

// An update passes through three stages:
//
//   fresh      a few at a time, so that their cache misses can overlap
//   combined   one for each key, until the table is full or the updates stop coming
//   leaving    by owner, from where they go in bundles
//
// Any call that is made here may run handlers, which may come back here. So each stage is in order
// whenever a call is made.
template <class Key, class Value, class Combine, class Store>
class held_updates {
  using updates = std::vector<std::pair<Key, Value>>;

public:
  held_updates(Store &store, Combine &combine) : store_(store), combine_(combine) {}

  WEFT_OVERLOAD void add(key_view<Key> key, const Value &value) {
    with_table_for(
        key, [&](auto &held, const auto &held_key) { held.fresh.emplace_back(held_key, value); });
    if (++added_ % most_fresh == 0 || !has_reminder_) {
      const user_call call;
      attend();
    }
  }

  // What this PE does to the key next must not overtake its update.
  WEFT_OVERLOAD void release(const Key &key, int owner) {
    if (has_reminder_) {
      const user_call call;
      send_update_of(key, owner);
    }
  }

  void drop() {
    each_table([](auto &held) { held = {}; });
    leaving_.clear();
  }

private:
  static constexpr std::size_t most_fresh = 32;
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;
  static constexpr std::size_t bundle_size = 64;
  // A program whose updates are all combined makes no calls, but must still run the others'.
  static constexpr unsigned between_polls = 128;
  static constexpr unsigned most_postponements = 4096;

  auto merge() {
    return [&]([[maybe_unused]] Value &kept, [[maybe_unused]] Value &&more) {
      if constexpr (combines<Combine, Value>)
        combine_into(kept, std::move(more), combine_);
    };
  }

  template <class Use>
  void each_table(Use use) {
    use(held_);
    if constexpr (std::is_same_v<Key, std::string>)
      use(held_short_);
  }

  template <class Use>
  WEFT_OVERLOAD void with_table_for(key_view<Key> key, Use use) {
    if constexpr (std::is_same_v<Key, std::string>)
      if (key.size() <= short_text::longest)
        return use(held_short_, short_text(key));
    use(held_, key);
  }

  void hold_fresh() {
    each_table([this](auto &held) {
      if (!held.fresh.empty())
        bytes_ += held.combine_fresh(merge());
    });
  }

  void attend() {
    hold_fresh();
    if (!std::exchange(has_reminder_, true))
      reminder_(my_pe());
    if (bytes_ >= most_bytes)
      send_all();
    else if (++attended_ % between_polls == 0)
      shmemx_call_poll();
  }

  void send_update_of(const Key &key, int owner) {
    hold_fresh();
    with_table_for(key, [&](auto &held, const auto &held_key) {
      if (Value *value = held.combined.find(held_key)) {
        leaving_[owner].emplace_back(key, std::move(*value));
        held.combined.erase(held_key);
      }
    });
    send_to(owner);
  }

  void send_all() {
    hold_fresh();
    bytes_ = 0;
    each_table([this](auto &held) {
      held.combined.drain([this](auto &&held_key, Value &&value) {
        Key key(std::forward<decltype(held_key)>(held_key));
        updates &to_owner = leaving_[store_.owner(key)];
        to_owner.emplace_back(std::move(key), std::move(value));
      });
    });
    // Each PE begins with another target.
    while (!leaving_.empty()) {
      const auto next = leaving_.upper_bound(my_pe());
      send_to((next == leaving_.end() ? leaving_.begin() : next)->first);
    }
  }

  void send_to(int owner) {
    for (auto found = leaving_.find(owner); found != leaving_.end(); found = leaving_.find(owner)) {
      updates &all = found->second;
      const auto first = all.end() - std::min(all.size(), bundle_size);
      const updates bundle(std::make_move_iterator(first), std::make_move_iterator(all.end()));
      all.erase(first, all.end());
      if (all.empty())
        leaving_.erase(found);
      apply_(owner, bundle);
    }
  }

  // While more updates keep coming, it is worth waiting for them, but not for ever.
  void be_reminded() {
    if (std::exchange(added_at_reminder_, added_) != added_ &&
        ++postponements_ < most_postponements)
      return reminder_(my_pe());
    postponements_ = 0;
    send_all();
    has_reminder_ = false;
  }

  Store &store_;
  Combine &combine_;
  held_table<Key, Value> held_;
  held_table<short_text, Value> held_short_; // Only for keys that are strings.
  std::map<int, updates> leaving_;
  std::size_t bytes_ = 0;   // Of the tables.
  std::uint64_t added_ = 0; // Ever.
  unsigned attended_ = 0;

  bool has_reminder_ = false; // If not, all three stages are empty.
  std::uint64_t added_at_reminder_ = 0;
  unsigned postponements_ = 0;
  remote<void()> reminder_{[this] { be_reminded(); }};
  remote<void(updates)> apply_{[this](updates &&bundle) { store_.emplace_all(bundle, merge()); }};
};

} // namespace shmem::detail

#endif
