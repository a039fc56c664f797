// Part of <shmem.hpp>: remote calls.
#ifndef WEFT_CXX_CALLS_HPP
#define WEFT_CXX_CALLS_HPP

#include <weft/cxx/failures.hpp>
#include <weft/cxx/futures.hpp>

namespace shmem {

WEFT_OVERLOAD bool call_poll() { return shmemx_call_poll() != 0; }
WEFT_OVERLOAD void call_barrier() { shmemx_call_barrier(); }

namespace detail {

inline thread_local int caller = -1; // While a handler runs.

// A registered function, which takes a payload's bytes.
class handler {
public:
  template <class Function>
  WEFT_OVERLOAD explicit handler(Function function)
      : function_(new Function(std::move(function)),
                  [](void *kept) { delete static_cast<Function *>(kept); }),
        number_(shmemx_call_register(run<Function>, function_.get())) {}
  handler(handler &&) noexcept = default;
  WEFT_OVERLOAD ~handler() {
    if (function_)
      shmemx_call_deregister(number_);
  }

  int number() const { return number_; }

private:
  template <class Function>
  static void run(const void *payload, std::size_t size, int pe, void *function) {
    caller = pe;
    (*static_cast<Function *>(function))(
        std::string_view(static_cast<const char *>(payload), size));
    caller = -1;
  }

  std::unique_ptr<void, void (*)(void *)> function_;
  int number_;
};

// The arguments of a call as its payload. Trivially copyable ones just lie end to end.
template <class... Arguments>
class payload {
  static constexpr bool is_fixed = (std::is_trivially_copyable_v<Arguments> && ...);

public:
  WEFT_OVERLOAD static void send(int handler, int pe, const Arguments &...arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      shmemx_call(handler, nullptr, 0, pe);
    } else if constexpr (is_fixed) {
      char bytes[(sizeof(Arguments) + ...)];
      char *next = bytes;
      (std::memcpy(std::exchange(next, next + sizeof arguments), &arguments, sizeof arguments),
       ...);
      shmemx_call(handler, bytes, sizeof bytes, pe);
    } else {
      writer out;
      (detail::encode(out, arguments), ...);
      shmemx_call(handler, out.data(), out.size(), pe);
    }
  }

  static std::tuple<Arguments...> open(std::string_view bytes) {
    if constexpr (is_fixed) {
      [[maybe_unused]] const char *next = bytes.data();
      return std::tuple<Arguments...>{take<Arguments>(next)...}; // Braces go from left to right.
    } else {
      return decode_whole<std::tuple<Arguments...>>(bytes);
    }
  }

private:
  template <class T>
  static T take(const char *&next) {
    return filled<T>(
        [&](void *dest) { std::memcpy(dest, std::exchange(next, next + sizeof(T)), sizeof(T)); });
  }
};

// It stands for the arguments of a function that has been refused already.
struct unknown_arguments {};

// Calls a function with arguments that it may move from.
template <class Function, class... Arguments>
decltype(auto) call_with(Function &function, Arguments &...arguments) {
  constexpr bool takes_them = std::is_invocable_v<Function &, Arguments...>;
  static_assert(takes_them || is_one_of<unknown_arguments, Arguments...>,
                "a remote function must take the arguments of its signature, by value "
                "or by const reference; to give a result back, return it");
  if constexpr (takes_them)
    return function(std::move(arguments)...);
}

// Calls whose callers hear nothing back.
template <class... Arguments>
class one_way {
public:
  template <class Function>
  WEFT_OVERLOAD explicit one_way(Function function)
      : handler_([function = std::move(function)](std::string_view bytes) mutable {
          auto arguments = payload<Arguments...>::open(bytes);
          std::apply([&](auto &...each) { detail::call_with(function, each...); }, arguments);
        }) {}
  one_way(one_way &&) noexcept = default;
  WEFT_OVERLOAD ~one_way() = default;

  WEFT_OVERLOAD void operator()(int pe, const Arguments &...arguments) const {
    payload<Arguments...>::send(handler_.number(), pe, arguments...);
  }

private:
  handler handler_;
};

inline constexpr const char *destroyed_by_exception =
    "shmem: an exception has destroyed the container or visitor that this call was for";

// Calls with a result. The reply is a call too:
//
//   caller                                           target
//     | -- address of the outcome, arguments ------> |
//     | <------ that address, true, result --------- |  or else false, and the failure
template <class Result, class... Arguments>
class two_way {
  using request = payload<std::uintptr_t, Arguments...>;

public:
  template <class Function>
  WEFT_OVERLOAD explicit two_way(Function function)
      : reply_([is_wanted = are_replies_wanted_](std::string_view bytes) {
          take_reply(bytes, *is_wanted);
        }),
        request_([function = std::move(function),
                  reply = reply_.number()](std::string_view bytes) mutable {
          auto parts = request::open(bytes);
          std::apply([&](auto &...each) { answer(function, reply, each...); }, parts);
        }) {}
  two_way(two_way &&) noexcept = default;
  WEFT_OVERLOAD ~two_way() = default;

  WEFT_OVERLOAD future<Result> operator()(int pe, const Arguments &...arguments) const {
    const auto later = std::make_shared<outcome<Result>>(pe);
    later->kept_for_reply = later;
    request::send(request_.number(), pe, reinterpret_cast<std::uintptr_t>(later.get()),
                  arguments...);
    return future<Result>(later);
  }

  // After an exception, the variables that continuations use may be gone.
  friend void fail_replies(const two_way &of) { *of.are_replies_wanted_ = false; }

private:
  template <class Function>
  static void answer(Function &function, int reply, std::uintptr_t address,
                     Arguments &...arguments) {
    writer out;
    try {
      encode(out, std::pair(address, true));
      detail::encode<Result>(out, detail::call_with(function, arguments...));
    } catch (...) {
      out.clear();
      encode(out, std::tuple(address, false, failure::encoded(failure::current().parts())));
    }
    shmemx_call(reply, out.data(), out.size(), caller);
  }

  static void take_reply(std::string_view bytes, bool is_wanted) {
    reader in(bytes);
    const auto [address, has_value] = decode<std::pair<std::uintptr_t, bool>>(in);
    const auto later = std::move(reinterpret_cast<outcome<Result> *>(address)->kept_for_reply);
    if (!is_wanted) {
      later->error = std::make_exception_ptr(std::runtime_error(destroyed_by_exception));
    } else if (has_value) {
      later->value.emplace(decode<Result>(in));
    } else {
      failure thrown;
      thrown.parts() = decode<failure::encoded>(in);
      later->error = thrown.exception();
    }
    later->settle();
  }

  std::shared_ptr<bool> are_replies_wanted_ = std::make_shared<bool>(true);
  handler reply_;
  handler request_;
};

template <class Result, class... Arguments>
using remote_base = std::conditional_t<std::is_void_v<Result>, one_way<std::decay_t<Arguments>...>,
                                       two_way<std::decay_t<Result>, std::decay_t<Arguments>...>>;

template <class Result, class... Arguments>
using signature = std::decay_t<Result> (*)(std::decay_t<Arguments>...);
template <class Result, class Class, class... Arguments>
signature<Result, Arguments...> signature_of(Result (Class::*)(Arguments...) const);
template <class Result, class Class, class... Arguments>
signature<Result, Arguments...> signature_of(Result (Class::*)(Arguments...));
template <class Result, class... Arguments>
signature<Result, Arguments...> signature_of(Result (*)(Arguments...));

template <class Function>
using mark_of_one_signature = decltype(&Function::operator());

template <class Function>
auto deduce_signature() {
  constexpr bool has_one = has<mark_of_one_signature, Function>;
  static_assert(has_one || std::is_pointer_v<Function>,
                "the parameters of a remote function cannot be auto: give their types");
  if constexpr (has_one)
    return decltype(signature_of(&Function::operator()))();
  else if constexpr (std::is_pointer_v<Function>)
    return decltype(signature_of(Function()))();
  else
    return signature<void, unknown_arguments>();
}

template <class Function>
using signature_for = std::remove_pointer_t<decltype(deduce_signature<Function>())>;

} // namespace detail

// In a handler, the PE that has made the call.
inline int caller_pe() {
  if (detail::caller < 0)
    throw std::logic_error("shmem::caller_pe: this is not inside a remote function");
  return detail::caller;
}

template <class Signature>
class remote;

// A function that any PE can run on any other. Making one is collective over the job, and each PE
// gives a function of its own, so a lambda's captures are those of the PE on which it runs. Destroy
// it only after call_barrier().
//
// Calling it takes a PE and the arguments. That returns a future, unless the result is void.
template <class Result, class... Arguments>
class remote<Result(Arguments...)> : public detail::remote_base<Result, Arguments...> {
  // Naming this is what refuses an argument that cannot be sent.
  static constexpr bool is_checked = detail::is_encodable<std::tuple<std::decay_t<Arguments>...>>;
  static_assert(sizeof(std::bool_constant<is_checked>) > 0);

public:
  template <class Function>
  WEFT_OVERLOAD explicit remote(Function function)
      : detail::remote_base<Result, Arguments...>(std::move(function)) {}
  remote(remote &&) noexcept = default;
  WEFT_OVERLOAD ~remote() = default;
};

template <class Function>
remote(Function) -> remote<detail::signature_for<Function>>;

} // namespace shmem

#endif
