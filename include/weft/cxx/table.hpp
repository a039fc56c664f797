// Part of <shmem.hpp>: one PE's part of a container.
//
// Any remote call may run handlers, and those may change the container that the program is
// iterating over. So unlike the standard containers, these keep their rows in place, and their
// iterators valid, for as long as anyone iterates.
#ifndef WEFT_CXX_TABLE_HPP
#define WEFT_CXX_TABLE_HPP

#include <weft/cxx/encoding.hpp>
#include <weft/cxx/futures.hpp>

#include <deque>
#include <set>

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

template <class Row>
struct rows {
  std::size_t size() const { return all.size() - erased.size(); }
  void require_no_iteration() const {
    if (iterations > 0)
      throw std::logic_error("shmem: a container cannot be cleared, loaded or sorted while a "
                             "result of its local() exists");
  }

  std::deque<Row> all;
  std::set<std::size_t> erased; // While someone iterated.
  mutable int iterations = 0;
};

// The program sees only the keys of a set.
template <class Row>
Row &shown(Row &row) {
  return row;
}
template <class Key>
const Key &shown(std::pair<const Key, nothing> &row) {
  return row.first;
}
template <class Key>
const Key &shown(const std::pair<const Key, nothing> &row) {
  return row.first;
}

// A range of the rows that were there when it was made, less any that have been erased since.
template <class Rows>
class local_part {
public:
  class iterator {
  public:
    using iterator_category = std::forward_iterator_tag;
    using reference = decltype(detail::shown(std::declval<Rows &>().all[0]));
    using pointer = std::remove_reference_t<reference> *;
    using value_type = std::remove_cv_t<std::remove_reference_t<reference>>;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(Rows *rows, std::size_t index, std::size_t end) : rows_(rows), at_(index), end_(end) {
      while (at_ < end_ && !rows_->erased.empty() && rows_->erased.count(at_) > 0)
        ++at_;
    }

    reference operator*() const { return detail::shown(rows_->all[at_]); }
    pointer operator->() const { return std::addressof(**this); }
    iterator &operator++() { return *this = iterator(rows_, at_ + 1, end_); }
    iterator operator++(int) { return std::exchange(*this, iterator(rows_, at_ + 1, end_)); }
    bool operator==(const iterator &other) const { return at_ == other.at_; }
    bool operator!=(const iterator &other) const { return at_ != other.at_; }

  private:
    Rows *rows_ = nullptr;
    std::size_t at_ = 0;
    std::size_t end_ = 0;
  };

  explicit local_part(Rows &rows) : rows_(rows), end_(rows.all.size()), size_(rows.size()) {
    ++rows_.iterations;
  }
  local_part(const local_part &) = delete;
  local_part &operator=(const local_part &) = delete;
  ~local_part() { --rows_.iterations; }

  iterator begin() const { return {&rows_, 0, end_}; }
  iterator end() const { return {&rows_, end_, end_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

private:
  Rows &rows_;
  std::size_t end_;
  std::size_t size_;
};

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
    if (2 * all.size() >= slots_.size())
      grow();
    const std::uint32_t tag = tag_of(key);
    slot &found = slot_for(key, tag);
    if (!found.is_empty())
      return {&all[found.row].second, false};
    row &added =
        all.emplace_back(std::piecewise_construct, std::forward_as_tuple(std::forward<Given>(key)),
                         std::forward_as_tuple(std::forward<Arguments>(arguments)...));
    found = {tag, static_cast<std::uint32_t>(all.size() - 1)};
    return {&added.second, true};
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
    all = std::deque<row>();
    erased.clear();
    slots_ = std::vector<slot>();
  }

  // Nobody may be iterating, or have been while a row was erased.
  std::pair<Key, Value> take_last() {
    unlink(all.back().first);
    std::pair<Key, Value> taken(movable_key(all.back()), std::move(all.back().second));
    all.pop_back();
    return taken;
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
