// Part of <shmem.hpp>: a hash table of rows, which stay in place while the program iterates.
#ifndef WEFT_CXX_TABLE_HPP
#define WEFT_CXX_TABLE_HPP

#include <weft/cxx/encoding.hpp>
#include <weft/cxx/rows.hpp>

namespace shmem::detail {

template <class T>
using mark_of_hash = decltype(std::hash<T>()(std::declval<const T &>()));
template <class T>
using mark_of_equality = decltype(std::declval<const T &>() == std::declval<const T &>());

// std::hash of an integer is often the integer itself.
constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
  word = (word ^ word >> 29) * 0xd6e8feb86659fd93;
  return word ^ word >> 32;
}

template <class T>
std::uint64_t hash_of(const T &key) { // NOLINT(misc-no-recursion): the type gets smaller.
  std::uint64_t hash = 0;
  [[maybe_unused]] const auto add = [&](const auto &part) {
    hash = scramble(hash + detail::hash_of(part) + 1);
  };
  if constexpr (has<mark_of_hash, T>)
    hash = scramble(std::hash<T>()(key));
  else if constexpr (has_parts<T>)
    std::apply([&](const auto &...parts) { (add(parts), ...); }, key);
  else if constexpr (is_sequence<T> || (has<mark_of_container, T> && is_plain<T>))
    std::for_each(key.begin(), key.end(), add);
  else
    static_assert(has<mark_of_hash, T>, "a key of this type needs a specialisation of std::hash");
  return hash;
}

// A key as it is looked up, which spares making a string.
template <class Key>
using key_view =
    std::conditional_t<std::is_same_v<Key, std::string>, std::string_view, const Key &>;

// Rows that are found by their keys, through an index with linear probing.
template <class Key, class Value>
class table : public rows<std::pair<const Key, Value>> {
  static_assert(has<mark_of_equality, Key>, "a key of this type needs operator==");
  using row = std::pair<const Key, Value>;

public:
  using rows<row>::all;
  using rows<row>::erased;

  Value *find(key_view<Key> key) {
    if (all.empty())
      return nullptr;
    const slot &found = slot_for(key, tag_of(key));
    return found.is_empty() ? nullptr : &all[found.row].second;
  }

  // As std::map's.
  template <class Given, class... Arguments>
  std::pair<Value *, bool> try_emplace(Given &&key, Arguments &&...arguments) {
    const std::uint32_t tag = tag_of(key);
    return place(tag, std::forward<Given>(key), std::forward<Arguments>(arguments)...);
  }

  // Moves each pair in, or else gives `merge` the key's value and the pair's. The cache misses of
  // a group of pairs overlap, which makes a large table several times as fast.
  template <class Merge>
  void emplace_all(std::vector<std::pair<Key, Value>> &pairs, Merge merge) {
    std::array<std::uint32_t, 32> tags;
    if (slots_.empty())
      grow();
    for (std::size_t first = 0; first < pairs.size(); first += tags.size()) {
      const std::size_t count = std::min(tags.size(), pairs.size() - first);
      for (std::size_t at = 0; at < count; ++at) {
        tags[at] = tag_of(pairs[first + at].first);
        __builtin_prefetch(&slots_[wrapped(tags[at])]);
      }
      for (std::size_t at = 0; at < count; ++at)
        prefetch_row(tags[at]);
      for (std::size_t at = 0; at < count; ++at) {
        auto &[key, value] = pairs[first + at];
        if (const auto [kept, is_new] = place(tags[at], std::move(key), std::move(value)); !is_new)
          merge(*kept, std::move(value)); // NOLINT(bugprone-use-after-move): only if it is new.
      }
    }
  }

  void erase(key_view<Key> key) {
    if (!find(key))
      return;
    erased.insert(unlink(key));
    // From the highest down, so that the last row is never another erased one.
    for (; this->iterations == 0 && !erased.empty(); erased.erase(std::prev(erased.end())))
      remove_row(*erased.rbegin());
  }

  void clear() {
    all.clear();
    erased.clear();
    slots_ = std::vector<slot>();
  }

  // Gives `take` each key and value to move from, and is then empty. No iteration may have begun.
  template <class Take>
  void drain(Take take) {
    for (std::size_t index = 0; index < all.size(); ++index)
      take(movable_key(all[index]), std::move(all[index].second));
    clear();
  }

private:
  struct slot {
    bool is_empty() const { return row == UINT32_MAX; }

    std::uint32_t tag = 0; // The high half of the hash. The low half chooses the PE.
    std::uint32_t row = UINT32_MAX;
  };

  static std::uint32_t tag_of(key_view<Key> key) {
    return static_cast<std::uint32_t>(detail::hash_of(key) >> 32);
  }
  // Only for a row that is about to be destroyed.
  static Key &&movable_key(row &doomed) { return std::move(const_cast<Key &>(doomed.first)); }

  std::size_t wrapped(std::size_t position) const { return position & (slots_.size() - 1); }

  // The key's slot, or else the empty one that it would get.
  slot &slot_for(key_view<Key> key, std::uint32_t tag) {
    for (std::size_t at = wrapped(tag);; at = wrapped(at + 1))
      if (slot &each = slots_[at]; each.is_empty() || (each.tag == tag && has_key(each, key)))
        return each;
  }
  bool has_key(const slot &full, key_view<Key> key) const {
    if constexpr (has<mark_of_equality, Key>)
      return all[full.row].first == key;
    return false;
  }

  // Were it not inlined, gcc would drop it as a function with no effect.
  WEFT_OVERLOAD void prefetch_row(std::uint32_t tag) const {
    std::size_t at = wrapped(tag);
    while (!slots_[at].is_empty() && slots_[at].tag != tag)
      at = wrapped(at + 1);
    if (slots_[at].is_empty())
      return;
    const row &likely = all[slots_[at].row];
    __builtin_prefetch(&likely.first);
    __builtin_prefetch(&likely.second);
  }

  template <class Given, class... Arguments>
  std::pair<Value *, bool> place(std::uint32_t tag, Given &&key, Arguments &&...arguments) {
    if (2 * all.size() >= slots_.size())
      grow();
    slot &found = slot_for(key, tag);
    if (!found.is_empty())
      return {&all[found.row].second, false};
    row &added =
        all.emplace_back(std::piecewise_construct, std::forward_as_tuple(std::forward<Given>(key)),
                         std::forward_as_tuple(std::forward<Arguments>(arguments)...));
    found = {tag, static_cast<std::uint32_t>(all.size() - 1)};
    return {&added.second, true};
  }

  void grow() {
    require(slots_.size() <= UINT32_MAX, "shmem: one PE's part of a container is past 2^31 keys");
    const std::size_t size = std::max<std::size_t>(16, 2 * slots_.size());
    for (const slot &each : std::exchange(slots_, std::vector<slot>(size))) {
      if (each.is_empty())
        continue;
      std::size_t at = wrapped(each.tag);
      while (!slots_[at].is_empty())
        at = wrapped(at + 1);
      slots_[at] = each;
    }
  }

  // Returns the key's row. Later slots move back into the hole, unless that is before their home.
  std::size_t unlink(key_view<Key> key) {
    std::size_t hole = &slot_for(key, tag_of(key)) - slots_.data();
    const std::size_t index = slots_[hole].row;
    for (std::size_t at = wrapped(hole + 1); !slots_[at].is_empty(); at = wrapped(at + 1))
      if (wrapped(at - slots_[at].tag) >= wrapped(at - hole))
        slots_[std::exchange(hole, at)] = slots_[at];
    slots_[hole] = {};
    return index;
  }

  // The last row takes its place.
  void remove_row(std::size_t index) {
    if (row &last = all.back(); index + 1 < all.size()) {
      slot_for(last.first, tag_of(last.first)).row = static_cast<std::uint32_t>(index);
      std::destroy_at(&all[index]);
      new (&all[index]) row(movable_key(last), std::move(last.second));
    }
    all.pop_back();
  }

  std::vector<slot> slots_; // A power of two, and at most half full.
};

} // namespace shmem::detail

#endif
