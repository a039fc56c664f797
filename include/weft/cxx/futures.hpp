// Part of <shmem.hpp>: the result of a remote call, which comes later.
#ifndef WEFT_CXX_FUTURES_HPP
#define WEFT_CXX_FUTURES_HPP

#include <weft/cxx/failures.hpp>

#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>

namespace shmem {

template <class T>
class future;

namespace detail {

struct nothing {};

// One continuation settles the next future, and so on. Taking them in turn keeps a long chain from
// overflowing the stack.
inline void run_in_turn(std::function<void()> continuation) {
  static thread_local std::deque<std::function<void()>> *waiting = nullptr;
  if (waiting)
    return waiting->push_back(std::move(continuation));
  std::deque<std::function<void()>> queue;
  waiting = &queue;
  try {
    for (continuation(); !queue.empty(); queue.pop_front())
      queue.front()();
  } catch (...) {
    waiting = nullptr;
    throw;
  }
  waiting = nullptr;
}

// Only once, since a program may drop many futures after it has seen one of them fail.
inline void warn_of_unseen(const std::exception_ptr &error) {
  static bool has_warned = false;
  if (__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
    return;
  try {
    std::rethrow_exception(error);
  } catch (...) {
    std::fprintf(stderr, "shmem::future: one was dropped, and its exception never seen: %s\n",
                 failure::current().text.c_str());
  }
}

// What a future and its reply share. The reply's handler may run on another thread.
template <class T>
class outcome : public std::enable_shared_from_this<outcome<T>> {
public:
  using stored = std::conditional_t<std::is_void_v<T>, nothing, T>;

  explicit outcome(int pe) : pe(pe) {}

  // Call this after setting `value` or `error`. An error that nobody can see any more is thrown
  // here, which in a handler ends the job.
  void settle() {
    std::unique_lock guard(lock_);
    __atomic_store_n(&has_come, 1, __ATOMIC_RELEASE);
    auto next = std::exchange(next_, nullptr);
    const bool is_lost = error && is_abandoned_;
    guard.unlock();
    if (next)
      run_in_turn([self = this->shared_from_this(), next = std::move(next)] { next(*self); });
    else if (is_lost)
      std::rethrow_exception(error);
  }

  void when_settled(std::function<void(outcome &)> next) {
    std::unique_lock guard(lock_);
    if (!is_settled()) {
      next_ = std::move(next);
      return;
    }
    guard.unlock();
    next(*this);
  }

  void abandon() {
    const std::lock_guard guard(lock_);
    is_abandoned_ = true;
    if (is_settled() && error)
      warn_of_unseen(error);
  }
  bool is_settled() const { return __atomic_load_n(&has_come, __ATOMIC_ACQUIRE) != 0; }

  T take() {
    if (error)
      std::rethrow_exception(error);
    if constexpr (!std::is_void_v<T>)
      return std::move(*value);
  }

  const int pe; // That of the first call, for reports of hangs.
  int has_come = 0;
  std::optional<stored> value;
  std::exception_ptr error;
  std::shared_ptr<outcome> kept_for_reply; // The call carries this object's address.

private:
  std::mutex lock_;
  std::function<void(outcome &)> next_;
  bool is_abandoned_ = false;
};

// A continuation that returns a future gives a future of that one's value.
template <class T>
struct value_of {
  using type = T;
};
template <class T>
struct value_of<future<T>> {
  using type = T;
};

} // namespace detail

// get() and then() each use it up.
template <class T>
class future {
public:
  future() = default;
  explicit future(std::shared_ptr<detail::outcome<T>> outcome) : outcome_(std::move(outcome)) {}
  future(future &&) noexcept = default;
  future &operator=(future other) noexcept {
    outcome_.swap(other.outcome_);
    return *this;
  }
  // While an exception unwinds the stack, the program already has a failure to handle.
  ~future() {
    if (outcome_ && std::uncaught_exceptions() == 0)
      outcome_->abandon();
  }

  bool valid() const { return outcome_ != nullptr; }

  // It runs the calls that have arrived, so a loop on it comes to an end.
  WEFT_OVERLOAD bool ready() const {
    if (!outcome().is_settled())
      shmemx_call_poll();
    return outcome().is_settled();
  }
  WEFT_OVERLOAD void wait() const {
    if (!outcome().is_settled())
      weft_await_reply(&outcome_->has_come, outcome_->pe);
  }
  WEFT_OVERLOAD T get() {
    wait();
    return std::exchange(outcome_, nullptr)->take();
  }

  // `next` is given the value. It runs as a handler does, or at once if the value has come. An
  // exception skips it, and goes to the future that is returned.
  template <class Next>
  auto then(Next next) {
    using Returned = std::decay_t<decltype(continue_with(next, outcome()))>;
    using Value = typename detail::value_of<Returned>::type;
    const auto later = std::make_shared<detail::outcome<Value>>(outcome().pe);
    const auto kept = std::make_shared<Next>(std::move(next)); // It may be one that only moves.
    std::exchange(outcome_, nullptr)->when_settled([later, kept](detail::outcome<T> &first) {
      if constexpr (std::is_same_v<Returned, future<Value>>)
        future<Value>::follow(later, [&] { return continue_with(*kept, first); });
      else
        future<Value>::fulfil(*later, [&] { return continue_with(*kept, first); });
    });
    return future<Value>(later);
  }

private:
  template <class>
  friend class future;

  detail::outcome<T> &outcome() const {
    if (!outcome_)
      throw std::logic_error("shmem::future: it is empty, or get() or then() has used it up");
    return *outcome_;
  }

  template <class Next>
  static auto continue_with(Next &next, detail::outcome<T> &first) {
    if constexpr (std::is_void_v<T>) {
      first.take();
      return next();
    } else {
      constexpr bool takes_value = std::is_invocable_v<Next &, T>;
      static_assert(takes_value, "then() needs a function of the future's value");
      if constexpr (takes_value)
        return next(first.take());
    }
  }

  template <class Work>
  static void fulfil(detail::outcome<T> &later, Work work) {
    try {
      if constexpr (std::is_void_v<T>)
        work();
      else
        later.value.emplace(work());
    } catch (...) {
      later.error = std::current_exception();
    }
    later.settle();
  }

  template <class Start>
  static void follow(const std::shared_ptr<detail::outcome<T>> &later, Start start) {
    future inner;
    try {
      inner = start();
      inner.outcome();
    } catch (...) {
      later->error = std::current_exception();
      return later->settle();
    }
    std::exchange(inner.outcome_, nullptr)->when_settled([later](detail::outcome<T> &last) {
      fulfil(*later, [&] { return last.take(); });
    });
  }

  std::shared_ptr<detail::outcome<T>> outcome_;
};

} // namespace shmem

#endif
