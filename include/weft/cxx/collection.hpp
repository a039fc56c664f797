// Part of <shmem.hpp>: what all the distributed containers can do.
#ifndef WEFT_CXX_COLLECTION_HPP
#define WEFT_CXX_COLLECTION_HPP

#include <weft/cxx/calls.hpp>
#include <weft/cxx/reductions.hpp>
#include <weft/cxx/sort.hpp>

namespace shmem::detail {

// The handlers of containers and visitors that an exception has destroyed. Calls to them may yet
// arrive, so they stay until those have run.
inline std::vector<std::shared_ptr<void>> abandoned_handlers;

// Before handlers go, the calls to them must have run. Returns false if it may not wait for that.
WEFT_OVERLOAD bool finish_calls() {
  if (std::uncaught_exceptions() > 0)
    return false;
  int is_initialised = 0;
  shmem_query_initialized(&is_initialised);
  if (is_initialised != 0) {
    shmemx_call_barrier();
    abandoned_handlers.clear();
  }
  return true;
}

template <class State>
WEFT_OVERLOAD void destroy_container(State *state) {
  const user_call call;
  if (finish_calls()) {
    delete state;
  } else {
    state->abandon();
    abandoned_handlers.push_back(std::shared_ptr<State>(state));
  }
}

// The `count` elements with the greatest keys, the greatest first.
template <class Store, class KeyOf>
class best_elements {
  using element = typename Store::element;

public:
  best_elements(std::size_t count, KeyOf &key_of) : count_(count), key_of_(key_of) {}

  std::vector<element> among_all_pes(const Store &store) const {
    const auto merge = [&](std::vector<element> left, std::vector<element> right) {
      std::vector<element> both;
      std::merge(std::move_iterator(left.begin()), std::move_iterator(left.end()),
                 std::move_iterator(right.begin()), std::move_iterator(right.end()),
                 std::back_inserter(both), order());
      both.erase(both.begin() + std::min(count_, both.size()), both.end());
      return both;
    };
    return reduce_values(team::world(), among_own(store), merge);
  }

private:
  decltype(auto) key(const element &each) const { return Store::apply(key_of_, each); }

  // Ties go to the lesser key, index or element, so that the number of PEs makes no difference.
  auto order() const {
    return [this](const element &left, const element &right) {
      if (precedes(key(left), key(right)) || precedes(key(right), key(left)))
        return precedes(key(right), key(left));
      if constexpr (is_ordered<std::decay_t<decltype(Store::identity(left))>>())
        return precedes(Store::identity(left), Store::identity(right));
      return false;
    };
  }

  std::vector<element> among_own(const Store &store) const {
    std::vector<element> heap; // The worst is in front.
    Store::for_each(store, [&](const auto &...parts) {
      if (heap.size() == count_ &&
          (count_ == 0 || precedes(std::invoke(key_of_, parts...), key(heap.front()))))
        return;
      heap.emplace_back(parts...);
      std::push_heap(heap.begin(), heap.end(), order());
      if (heap.size() > count_) {
        std::pop_heap(heap.begin(), heap.end(), order());
        heap.pop_back();
      }
    });
    std::sort_heap(heap.begin(), heap.end(), order());
    return heap;
  }

  std::size_t count_;
  KeyOf &key_of_;
};

// A state holds the handlers, and in `store` this PE's elements. It stays where it is when the
// container moves.
//
// Everything here but local() is collective over the job, and begins with a call_barrier(). After
// that no handler runs until the next remote call, so the store holds still.
template <class State>
class collection {
  using Store = decltype(State::store);

public:
  // This PE's elements, as far as they have arrived.
  decltype(auto) local() { return Store::part(state().store); }
  decltype(auto) local() const { return Store::part(std::as_const(state().store)); }

  WEFT_OVERLOAD std::size_t size() const {
    shmemx_call_barrier();
    return shmem::reduce<op::sum>(team::world(), local().size());
  }

  // It also ends with a call_barrier(), so what `visit` has sent has arrived. If `visit` throws on
  // any PE, this throws on all.
  template <class Visit>
  WEFT_OVERLOAD void for_each(Visit visit) {
    visit_all(state().store, visit);
  }
  template <class Visit>
  WEFT_OVERLOAD void for_each(Visit visit) const {
    visit_all(std::as_const(state().store), visit);
  }

  // `key_of` takes what for_each() gives. Every PE gets the result.
  template <class KeyOf = last_argument>
  WEFT_OVERLOAD std::vector<typename Store::element> top(std::size_t count,
                                                         KeyOf key_of = {}) const {
    const user_call call;
    shmemx_call_barrier();
    return best_elements<Store, KeyOf>(count, key_of).among_all_pes(state().store);
  }

  WEFT_OVERLOAD void save(const std::string &path) const {
    const user_call call;
    shmemx_call_barrier();
    checkpoint::save<typename Store::saved>(path, local());
  }

  // It replaces the elements. If it throws, they are as they were.
  WEFT_OVERLOAD void load(const std::string &path) {
    const user_call call;
    shmemx_call_barrier();
    auto share = checkpoint::opened(path).read_share<typename Store::saved>();
    state().refill(std::move(share));
  }

  // The same, but it returns false if there is no such file.
  WEFT_OVERLOAD bool load_if_saved(const std::string &path) {
    try {
      load(path);
      return true;
    } catch (const std::system_error &error) {
      if (error.code() != std::errc::no_such_file_or_directory)
        throw;
      return false;
    }
  }

protected:
  template <class... Arguments>
  WEFT_OVERLOAD explicit collection(std::in_place_t, Arguments &&...arguments) {
    const user_call call;
    finish_calls(); // Registering is a collective in which no handler runs.
    state_ = owner_of_state(new State(std::forward<Arguments>(arguments)...));
  }
  // Handlers may name either container, so the calls must run before the two change.
  WEFT_OVERLOAD collection(collection &&other) noexcept {
    finish_calls();
    state_ = std::move(other.state_);
  }
  WEFT_OVERLOAD collection &operator=(collection &&other) noexcept {
    finish_calls();
    std::swap(state_, other.state_);
    return *this;
  }
  WEFT_OVERLOAD ~collection() = default;

  State &state() const {
    if (!state_)
      throw std::logic_error("shmem: another container has been constructed by moving this one");
    return *state_.get();
  }

  WEFT_OVERLOAD void clear() {
    const user_call call;
    shmemx_call_barrier();
    state().refill({});
  }

private:
  using owner_of_state = owner<State *, destroy_container<State>>;

  template <class Own, class Visit>
  WEFT_OVERLOAD static void visit_all(Own &store, Visit &visit) {
    shmemx_call_barrier();
    first_failure failure;
    failure.attempt([&] { Store::for_each(store, visit); });
    const user_call call;
    shmemx_call_barrier();
    failure.throw_everywhere();
  }

  owner_of_state state_;
};

template <class Visit, class... Parts>
void visit_element(Visit &visit, Parts &...parts) {
  constexpr bool takes_them = std::is_invocable_v<Visit &, Parts &...>;
  static_assert(takes_them,
                "for_each needs a function of the key and the value, or of an array's index and "
                "element, or of just the element of a set or a bag");
  if constexpr (takes_them)
    visit(parts...);
}

// How the parts of an element are given to the program's functions.
template <class Element>
struct single_elements {
  using element = Element;
  template <class Function>
  static decltype(auto) apply(Function &function, const element &each) {
    return std::invoke(function, each);
  }
  static const element &identity(const element &each) { return each; }
};

template <class Key, class Value>
struct paired_elements {
  using element = std::pair<Key, Value>;
  template <class Function>
  static decltype(auto) apply(Function &function, const element &each) {
    return function(each.first, each.second);
  }
  static const Key &identity(const element &each) { return each.first; }
};

} // namespace shmem::detail

#endif
