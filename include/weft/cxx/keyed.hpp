// Part of <shmem.hpp>: what the containers can do whose elements have a key or an index. Each
// operation on a key is a remote call to the key's owner.
#ifndef WEFT_CXX_KEYED_HPP
#define WEFT_CXX_KEYED_HPP

#include <weft/cxx/collection.hpp>
#include <weft/cxx/held_updates.hpp>

namespace shmem {

template <class Signature>
class visitor;

namespace detail {

// Beyond what a collection needs, a store has owner(), check(), and a table's ways to find and
// change a value.
template <class Key, class Value, class Combine, class Store>
struct keyed_state {
  static constexpr bool can_update = combines<Combine, Value>;

  keyed_state(Store store, Combine combine)
      : store(std::move(store)), combine(std::move(combine)) {}

  // Sends any held update of the key, and returns the key's owner.
  WEFT_OVERLOAD int owner_after_updates(const Key &key) {
    const int owner = store.owner(key);
    held.release(key, owner);
    return owner;
  }

  void refill(std::vector<typename Store::saved> share) { store.refill(std::move(share), insert); }
  void abandon() {
    fail_replies(find);
    held.drop();
    store.abandon();
  }

  std::optional<Value> copy_of(const Key &key) {
    const Value *found = store.find(key);
    return found ? std::optional<Value>(std::in_place, *found) : std::nullopt;
  }

  Store store;
  Combine combine;

  // try_emplace() moves from the value only if the key is new.
  // NOLINTBEGIN(bugprone-use-after-move)
  remote<void(Key, Value)> insert{[this](Key &&key, Value &&value) {
    if (const auto [kept, is_new] = store.try_emplace(std::move(key), std::move(value)); !is_new)
      *kept = std::move(value);
  }};
  // NOLINTEND(bugprone-use-after-move)
  remote<void(Key)> erase{[this](const Key &key) { store.erase(key); }};
  remote<std::optional<Value>(Key)> find{[this](const Key &key) { return copy_of(key); }};
  held_updates<Key, Value, Combine, Store> held{store, combine};
};

// Two exchanges: the keys go to their owners, and the answers come back in the same order. A PE
// asks only once for each key, or a popular key would swamp its owner.
template <class Key, class State, class Range>
auto look_up(State &state, const Range &keys) {
  using Answer = decltype(state.copy_of(std::declval<Key>()));
  std::vector<std::vector<Key>> asked(n_pes());
  table<Key, std::size_t> numbers; // Of the distinct keys.
  std::vector<int> owners;         // By that number.
  std::vector<std::size_t> wanted;
  first_failure failure;
  failure.attempt([&] {
    for (const auto &each : keys) {
      Key key(each);
      const auto [number, is_new] = numbers.try_emplace(key, owners.size());
      wanted.push_back(*number);
      if (is_new)
        asked[owners.emplace_back(state.store.owner(key))].push_back(std::move(key));
    }
  });
  failure.throw_everywhere();

  asked = exchange_values(team::world(), asked);
  const received<char> all = exchange_encoded(team::world(), [&](writer &out, int pe) {
    for (const Key &key : asked[pe])
      detail::encode(out, state.copy_of(key));
  });
  std::vector<reader> from_each;
  for (int pe = 0; pe < n_pes(); ++pe)
    from_each.emplace_back(std::string_view(all.from(pe).data(), all.from(pe).size()));
  std::vector<Answer> distinct, answers;
  distinct.reserve(owners.size());
  for (const int pe : owners)
    distinct.push_back(decode<Answer>(from_each[pe]));
  answers.reserve(wanted.size());
  for (const std::size_t number : wanted)
    answers.push_back(distinct[number]);
  return answers;
}

// Only lookup() is collective. One PE's operations on one key take effect in their order.
template <class Key, class Value, class Combine, class Store>
class keyed : public collection<keyed_state<Key, Value, Combine, Store>> {
  using State = keyed_state<Key, Value, Combine, Store>;

public:
  using key_type = Key;
  using mapped_type = Value;

  int owner(const Key &key) const { return state().store.owner(key); }

  // It replaces any value that the key has.
  WEFT_OVERLOAD void insert(const Key &key, const Value &value) {
    state().insert(state().owner_after_updates(key), key, value);
  }

  // It combines the key's value with this one. A new key just gets this one.
  WEFT_OVERLOAD void update(key_view<Key> key, const Value &value) {
    static_assert(State::can_update,
                  "update() needs operator+ for the values, or else an operator as the container's "
                  "last template argument");
    state().store.check(key);
    if constexpr (State::can_update)
      state().held.add(key, value);
  }

  // Runs the visitor on the key's owner. That gives a new key a default value first.
  template <class Signature, class... Arguments>
  WEFT_OVERLOAD auto visit(const Key &key, const visitor<Signature> &with,
                           const Arguments &...arguments) {
    return with.call(&state(), state().owner_after_updates(key), key, arguments...);
  }

  WEFT_OVERLOAD future<std::optional<Value>> find(const Key &key) const {
    return state().find(state().owner_after_updates(key), key);
  }

  // Each PE may ask for different keys, or for none. The answers are in the order of the keys.
  template <class Range = std::initializer_list<Key>>
  WEFT_OVERLOAD std::vector<std::optional<Value>> lookup(const Range &keys) const {
    const user_call call;
    shmemx_call_barrier();
    return look_up<Key>(state(), keys);
  }

  // Null unless this PE has the key.
  Value *find_local(key_view<Key> key) { return state().store.find(key); }
  const Value *find_local(key_view<Key> key) const { return state().store.find(key); }

protected:
  WEFT_OVERLOAD keyed(Store store, Combine combine)
      : collection<State>(std::in_place, std::move(store), std::move(combine)) {}
  WEFT_MOVABLE(keyed);

  using collection<State>::state;

  WEFT_OVERLOAD void erase(const Key &key) { state().erase(state().owner_after_updates(key), key); }

private:
  template <class>
  friend class shmem::visitor;
};

template <class Signature>
struct after_key_and_value {
  static_assert(sizeof(Signature *) == 0,
                "a visitor's function must take the key, a reference to the value, and then any "
                "arguments");
  using type = void();
};
template <class Result, class Key, class Value, class... Arguments>
struct after_key_and_value<Result(Key, Value, Arguments...)> {
  using type = Result(Arguments...);
};

} // namespace detail

// A function that runs on the owner of a key, for one container's visit(). It takes the key, a
// reference to the value, and the arguments of the signature. Making it and destroying it are
// collective over the job. As for a remote, a lambda's captures are those of the PE where it runs.
template <class Result, class... Arguments>
class visitor<Result(Arguments...)> {
public:
  template <class Key, class Value, class Combine, class Store, class Function>
  WEFT_OVERLOAD visitor(detail::keyed<Key, Value, Combine, Store> &container, Function function)
      : state_(&container.state()) {
    constexpr bool fits =
        std::is_invocable_v<Function &, const Key &, Value &, std::decay_t<Arguments>...>;
    static_assert(fits, "a visitor's function must take the key, a reference to the value, and "
                        "then any arguments");
    const detail::user_call call;
    shmemx_call_barrier();
    if constexpr (fits) {
      const auto made = std::make_shared<remote_for<Key>>(
          [&store = container.state().store, function = std::move(function), is_alive = is_alive_](
              const Key &key,
              std::decay_t<Arguments> &&...arguments) mutable -> std::decay_t<Result> {
            if (*is_alive)
              return static_cast<std::decay_t<Result>>(
                  function(key, *store.try_emplace(key).first, std::move(arguments)...));
            if constexpr (!std::is_void_v<Result>)
              throw std::runtime_error(detail::destroyed_by_exception);
          });
      if constexpr (!std::is_void_v<Result>)
        fail_replies_ = [&of = *made] { fail_replies(of); };
      remote_ = made;
    }
  }
  visitor(const visitor &) = delete;
  visitor &operator=(const visitor &) = delete;
  WEFT_OVERLOAD ~visitor() {
    const detail::user_call call;
    if (!detail::finish_calls())
      abandon();
    remote_.reset();
  }

private:
  template <class, class, class, class>
  friend class detail::keyed;

  template <class Key>
  using remote_for = remote<Result(Key, Arguments...)>;

  template <class Key, class... Given>
  WEFT_OVERLOAD auto call(const void *state, int pe, const Key &key, const Given &...given) const {
    constexpr bool fits = std::is_invocable_v<const remote_for<Key> &, int, Key, const Given &...>;
    static_assert(fits, "visit() must be given the arguments that the visitor's function takes "
                        "after the key and the value");
    if (state != state_)
      throw std::invalid_argument("shmem: this visitor was made for another container");
    if constexpr (fits)
      return (*static_cast<const remote_for<Key> *>(remote_.get()))(pe, key, given...);
  }

  // Visits that are on their way must not run the function, whose captures are about to go.
  void abandon() {
    *is_alive_ = false;
    fail_replies_();
    detail::abandoned_handlers.push_back(remote_);
  }

  const void *state_;
  std::shared_ptr<bool> is_alive_ = std::make_shared<bool>(true);
  std::function<void()> fail_replies_ = [] {};
  std::shared_ptr<void> remote_; // Its type depends on the key's, which the signature leaves out.
};

template <class Container, class Function>
visitor(Container &, Function)
    -> visitor<typename detail::after_key_and_value<detail::signature_for<Function>>::type>;

} // namespace shmem

#endif
