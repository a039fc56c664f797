// Part of <shmem.hpp>: the distributed containers whose keys are hashed. Making one and destroying
// it are collective over the job.
#ifndef WEFT_CXX_MAPS_HPP
#define WEFT_CXX_MAPS_HPP

#include <weft/cxx/keyed.hpp>

namespace shmem {

// Gives the PE that holds a key. It must give the same answer on every PE.
template <class Key>
using owner_function = std::function<int(const Key &)>;

namespace detail {

template <class Key, class Value>
using elements_for = std::conditional_t<std::is_same_v<Value, nothing>, single_elements<Key>,
                                        paired_elements<Key, Value>>;

template <class Key, class Value>
class hashed_store : public table<Key, Value>, public elements_for<Key, Value> {
  static constexpr bool is_set = std::is_same_v<Value, nothing>;

public:
  using saved = typename elements_for<Key, Value>::element;

  explicit hashed_store(owner_function<Key> owner) : owner_(std::move(owner)) {}

  void check(key_view<Key> key) const {
    if (owner_)
      owner(Key(key));
  }
  int owner(const Key &key) const {
    if (!owner_)
      return static_cast<int>(hash_of(key) % (std::uint64_t{1} << 32) * pes_ >> 32);
    const int pe = owner_(key);
    if (pe < 0 || pe >= pes_)
      throw std::out_of_range("shmem: a container's owner function has returned " +
                              std::to_string(pe) + ", which is not a PE");
    return pe;
  }

  template <class Self, class Visit>
  static void for_each(Self &store, Visit &&visit) {
    for (auto &each : Self::part(store))
      if constexpr (is_set)
        visit_element(visit, each);
      else
        visit_element(visit, each.first, each.second);
  }

  template <class Insert>
  void refill(std::vector<saved> share, const Insert &insert) {
    this->require_no_iteration();
    this->clear();
    for (const saved &each : share)
      if constexpr (is_set)
        insert(owner(each), each, {});
      else
        insert(owner(each.first), each.first, each.second);
    shmemx_call_barrier();
  }
  void abandon() { this->clear(); }

private:
  owner_function<Key> owner_;
  int pes_ = n_pes();
};

template <class Key, class Value, class Combine>
using hashed = keyed<Key, Value, Combine, hashed_store<Key, Value>>;

} // namespace detail

// update() combines values with `Combine`, which must be associative and commutative.
template <class Key, class Value, class Combine = std::plus<>>
class dist_map : public detail::hashed<Key, Value, Combine> {
  using base = detail::hashed<Key, Value, Combine>;

public:
  WEFT_OVERLOAD dist_map() : dist_map(nullptr) {}
  WEFT_OVERLOAD explicit dist_map(owner_function<Key> owner, Combine combine = Combine())
      : base(detail::hashed_store<Key, Value>(std::move(owner)), std::move(combine)) {}
  WEFT_MOVABLE(dist_map);

  using base::clear;
  using base::erase;
};

template <class Key>
class dist_counter : public dist_map<Key, std::uint64_t> {
public:
  WEFT_OVERLOAD dist_counter() : dist_counter(nullptr) {}
  WEFT_OVERLOAD explicit dist_counter(owner_function<Key> owner)
      : dist_map<Key, std::uint64_t>(std::move(owner)) {}
  WEFT_MOVABLE(dist_counter);

  WEFT_OVERLOAD void add(detail::key_view<Key> key, std::uint64_t count = 1) {
    this->update(key, count);
  }

  // The sum of all the counts. It is collective.
  WEFT_OVERLOAD std::uint64_t total() const {
    shmemx_call_barrier();
    std::uint64_t own = 0;
    for (const auto &[key, count] : this->local())
      own += count;
    return reduce<op::sum>(team::world(), own);
  }
};

namespace detail {

struct combine_nothing {
  nothing operator()(nothing, nothing) const { return {}; }
};

} // namespace detail

// It is a map to nothing, so that repeated insertions of one key are combined.
template <class Key>
class dist_set : detail::hashed<Key, detail::nothing, detail::combine_nothing> {
  using base = detail::hashed<Key, detail::nothing, detail::combine_nothing>;

public:
  using key_type = Key;

  WEFT_OVERLOAD dist_set() : dist_set(nullptr) {}
  WEFT_OVERLOAD explicit dist_set(owner_function<Key> owner)
      : base(detail::hashed_store<Key, detail::nothing>(std::move(owner)), {}) {}
  WEFT_MOVABLE(dist_set);

  WEFT_OVERLOAD void insert(detail::key_view<Key> key) { base::update(key, {}); }

  WEFT_OVERLOAD future<bool> contains(const Key &key) const {
    return base::find(key).then([](const auto &found) { return found.has_value(); });
  }
  bool contains_local(detail::key_view<Key> key) const { return base::find_local(key) != nullptr; }

  // Whether it has each of the keys. It is collective.
  template <class Range = std::initializer_list<Key>>
  WEFT_OVERLOAD std::vector<bool> lookup(const Range &keys) const {
    std::vector<bool> answers;
    for (const auto &found : base::lookup(keys))
      answers.push_back(found.has_value());
    return answers;
  }

  using base::clear;
  using base::erase;
  using base::for_each;
  using base::load;
  using base::load_if_saved;
  using base::local;
  using base::owner;
  using base::save;
  using base::size;
  using base::top;
};

} // namespace shmem

#endif
