// Part of <shmem.hpp>: a container's updates wait on their own PE for a while, so that those to one
// key can be combined into one call.
//
// No timer and no hook in the library sends them. While any are held, the PE has a call to itself
// on its way, the reminder. A call barrier cannot end before that has run, and it sends them.
#ifndef WEFT_CXX_HELD_UPDATES_HPP
#define WEFT_CXX_HELD_UPDATES_HPP

#include <weft/cxx/calls.hpp>
#include <weft/cxx/reductions.hpp>
#include <weft/cxx/table.hpp>

namespace shmem::detail {

// About how much memory a value has outside itself.
template <class T>
std::size_t weight_of(const T &value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value.size();
  } else if constexpr (is_plain<T>) {
    return 0;
  } else {
    writer out;
    detail::encode(out, value);
    return out.size();
  }
}

// `Send` takes a key and a value, and makes the call. Handlers may run in it, and come back here.
template <class Key, class Value, class Combine, class Send>
class held_updates {
public:
  held_updates(Combine &combine, Send send) : combine_(combine), send_(send) {}

  WEFT_OVERLOAD void add(key_view<Key> key, const Value &value) {
    if (left_to_skip_ > 0) {
      --left_to_skip_;
      send_(Key(key), value);
    } else if (!hold(key, value)) {
      const user_call call;
      attend();
    }
  }

  // What this PE does to the key next must not overtake its update.
  WEFT_OVERLOAD void release(const Key &key) {
    if (const Value *held = table_.find(key)) {
      const Value value = *held;
      table_.erase(key);
      send_(key, value);
    }
  }

  void drop() { table_.clear(); }

private:
  static constexpr std::size_t most_keys = 65536;
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;
  // A program whose updates are all combined makes no calls, but must still run the others'.
  static constexpr std::uint64_t between_polls = 4096;
  static constexpr unsigned most_postponements = 256;
  // If fewer than one update in so many is combined, the next ones are not held at all.
  static constexpr std::size_t worthwhile = 16;
  static constexpr std::size_t skipped = 16 * most_keys;

  bool is_full() const { return table_.size() >= most_keys || bytes_ >= most_bytes; }

  // Returns false if attend() must follow.
  bool hold(key_view<Key> key, const Value &value) {
    const auto [held, is_new] = table_.try_emplace(key, value);
    if (is_new) {
      bytes_ += sizeof(Key) + sizeof(Value) + weight_of(key);
    } else {
      combine_into(*held, Value(value), combine_);
      ++combined_;
    }
    bytes_ += weight_of(value);
    return ++added_ % between_polls != 0 && has_reminder_ && !is_full();
  }

  void attend() {
    if (!std::exchange(has_reminder_, true))
      reminder_(my_pe());
    if (!is_full()) {
      if (added_ % between_polls == 0)
        shmemx_call_poll();
      return;
    }
    const bool is_in_vain = combined_ < table_.size() / worthwhile;
    send_all();
    if (is_in_vain && table_.size() == 0)
      left_to_skip_ = skipped;
  }

  void send_all() {
    bytes_ = combined_ = 0;
    while (table_.size() > 0) {
      const auto [key, value] = table_.take_last();
      send_(key, value);
    }
  }

  // While more updates keep coming, it is worth waiting for them, but not for ever.
  void be_reminded() {
    if (std::exchange(added_at_reminder_, added_) != added_ &&
        ++postponements_ < most_postponements)
      return reminder_(my_pe());
    postponements_ = 0;
    has_reminder_ = false;
    send_all();
  }

  Combine &combine_;
  Send send_;
  table<Key, Value> table_;
  std::size_t bytes_ = 0; // These two are since the table was last emptied.
  std::size_t combined_ = 0;
  std::size_t left_to_skip_ = 0;
  std::uint64_t added_ = 0;

  bool has_reminder_ = false;
  std::uint64_t added_at_reminder_ = 0;
  unsigned postponements_ = 0;
  remote<void()> reminder_{[this] { be_reminded(); }};
};

} // namespace shmem::detail

#endif
