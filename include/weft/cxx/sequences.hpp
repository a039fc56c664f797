// Part of <shmem.hpp>: the distributed containers whose elements have an order, from the first PE
// to the last. Making one and destroying it are collective over the job.
#ifndef WEFT_CXX_SEQUENCES_HPP
#define WEFT_CXX_SEQUENCES_HPP

#include <weft/cxx/keyed.hpp>

namespace shmem {

namespace detail {

// An array's part. Handlers change its elements, but never their number.
template <class T>
class block_store : public paired_elements<std::size_t, T> {
  static_assert(!std::is_same_v<T, bool>, "a dist_array cannot hold bool; use char");

public:
  using saved = T;

  // Collective.
  explicit block_store(std::vector<T> own) {
    shmemx_call_barrier();
    take(std::move(own));
  }

  std::size_t first() const { return first_; }
  std::size_t total() const { return ends_.back(); }
  std::vector<T> &elements() { return own_; }

  void check(std::size_t index) const {
    if (index >= total())
      throw std::out_of_range("shmem::dist_array: the index is " + std::to_string(index) +
                              ", but the size is " + std::to_string(total()));
  }
  int owner(std::size_t index) const {
    check(index);
    return static_cast<int>(std::upper_bound(ends_.begin(), ends_.end(), index) - ends_.begin());
  }

  T *find(std::size_t index) {
    return index - first_ < own_.size() ? &own_[index - first_] : nullptr;
  }
  template <class... Unused>
  std::pair<T *, bool> try_emplace(std::size_t index, Unused &&...) {
    return {&own_[index - first_], false};
  }
  template <class Merge>
  void emplace_all(std::vector<std::pair<std::size_t, T>> &pairs, Merge merge) {
    for (auto &[index, value] : pairs)
      merge(own_[index - first_], std::move(value));
  }
  void erase(std::size_t) {}

  template <class Self>
  static auto part(Self &store) {
    return span<std::remove_pointer_t<decltype(store.own_.data())>>{
        store.own_.data(), store.own_.data() + store.own_.size()};
  }
  template <class Self, class Visit>
  static void for_each(Self &store, Visit &&visit) {
    for (std::size_t at = 0; at < store.own_.size(); ++at) {
      const std::size_t index = store.first_ + at;
      visit_element(visit, index, store.own_[at]);
    }
  }

  template <class Insert>
  void refill(std::vector<T> share, const Insert &) {
    take(std::move(share));
  }
  void abandon() {} // Calls that are on their way still need their elements.

  // Collective.
  void take(std::vector<T> own) {
    own_ = std::move(own);
    ends_ = gather_encoded(team::world(), own_.size());
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    first_ = ends_[my_pe()] - own_.size();
  }

private:
  std::vector<T> own_;
  std::vector<std::size_t> ends_; // Of each PE's part.
  std::size_t first_ = 0;
};

template <class T>
struct bag_store : rows<T>, single_elements<T> {
  using saved = T;

  template <class Self, class Visit>
  static void for_each(Self &store, Visit &&visit) {
    for (auto &each : Self::part(store))
      visit_element(visit, each);
  }
};

template <class T>
struct bag_state {
  void refill(std::vector<T> share) {
    store.require_no_iteration();
    store.all.clear();
    for (auto &&element : share)
      store.all.emplace_back(std::move(element));
  }
  void abandon() { store.all.clear(); }

  bag_store<T> store;
  int next_pe = my_pe();
  int pes = n_pes();
  remote<void(T)> insert{[this](T &&element) { store.all.emplace_back(std::move(element)); }};
};

} // namespace detail

// Each PE has one run of consecutive indices. update() combines elements with `Combine`, which must
// be associative and commutative.
template <class T, class Combine = std::plus<>>
class dist_array : public detail::keyed<std::size_t, T, Combine, detail::block_store<T>> {
  using base = detail::keyed<std::size_t, T, Combine, detail::block_store<T>>;

public:
  WEFT_OVERLOAD dist_array() : dist_array(std::vector<T>()) {}
  // The PEs get even shares.
  WEFT_OVERLOAD explicit dist_array(std::size_t size, const T &initial = T(),
                                    Combine combine = Combine())
      : dist_array(std::vector<T>(share_of(size), initial), std::move(combine)) {}
  // Each PE gives its own part, of any length.
  WEFT_OVERLOAD explicit dist_array(std::vector<T> own, Combine combine = Combine())
      : base(make_store(std::move(own)), std::move(combine)) {}
  WEFT_MOVABLE(dist_array);

  // Unlike another container's, this is not collective.
  std::size_t size() const { return this->state().store.total(); }
  // The index of the first element of local().
  std::size_t local_start() const { return this->state().store.first(); }

  WEFT_OVERLOAD future<T> find(std::size_t index) const {
    return base::find(index).then([](std::optional<T> found) { return std::move(*found); });
  }

  template <class Range = std::initializer_list<std::size_t>>
  WEFT_OVERLOAD std::vector<T> lookup(const Range &indices) const {
    std::vector<T> elements;
    for (std::optional<T> &found : base::lookup(indices))
      elements.push_back(std::move(*found));
    return elements;
  }

  // As shmem::sort().
  template <class KeyOf = detail::last_argument>
  WEFT_OVERLOAD void sort(KeyOf key_of = {}) {
    const detail::user_call call;
    shmemx_call_barrier();
    detail::block_store<T> &store = this->state().store;
    shmem::sort(team::world(), store.elements(), key_of);
    store.take(std::move(store.elements()));
  }

private:
  static std::size_t share_of(std::size_t size) {
    return detail::start_of_share(size, my_pe() + 1, n_pes()) -
           detail::start_of_share(size, my_pe(), n_pes());
  }
  WEFT_OVERLOAD static detail::block_store<T> make_store(std::vector<T> own) {
    const detail::user_call call;
    return detail::block_store<T>(std::move(own));
  }
};

// Elements with no key, which may repeat.
template <class T>
class dist_bag : public detail::collection<detail::bag_state<T>> {
  using base = detail::collection<detail::bag_state<T>>;

public:
  WEFT_OVERLOAD dist_bag() : base(std::in_place) {}
  WEFT_MOVABLE(dist_bag);

  // The PEs get the elements in turn.
  WEFT_OVERLOAD void insert(const T &element) {
    detail::bag_state<T> &own = this->state();
    insert(element, std::exchange(own.next_pe, own.next_pe + 1 < own.pes ? own.next_pe + 1 : 0));
  }
  WEFT_OVERLOAD void insert(const T &element, int pe) { this->state().insert(pe, element); }

  // As shmem::sort().
  template <class KeyOf = detail::last_argument>
  WEFT_OVERLOAD void sort(KeyOf key_of = {}) {
    const detail::user_call call;
    shmemx_call_barrier();
    detail::bag_store<T> &store = this->state().store;
    store.require_no_iteration();
    std::vector<T> own;
    own.reserve(store.size());
    for (T &element : this->local())
      own.push_back(std::move(element));
    store.all.clear();
    shmem::sort(team::world(), own, key_of);
    this->state().refill(std::move(own));
  }

  using base::clear;
};

} // namespace shmem

#endif
