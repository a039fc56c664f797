// Part of <shmem.hpp>: which types can travel as their bytes.
//
// Being trivially copyable is not enough. A std::string_view is, but its bytes are only the address
// of text that stays behind. Views are recognised by their members, so that those of later
// standards and of other libraries count too, while a type that holds its elements does not.
#ifndef WEFT_CXX_SENDABLE_HPP
#define WEFT_CXX_SENDABLE_HPP

#include <array>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace shmem::detail {

template <class T, class... Types>
constexpr bool is_one_of = (std::is_same_v<T, Types> || ...);

template <template <class> class Expression, class T, class = void>
constexpr bool has = false;
template <template <class> class Expression, class T>
inline constexpr bool has<Expression, T, std::void_t<Expression<T>>> = true;

template <class T>
using mark_of_string_view = decltype(std::declval<T &>().remove_prefix(0));
template <class T>
using mark_of_span = decltype(std::declval<T &>().subspan(0));
template <class T>
using mark_of_mdspan = decltype(std::declval<T &>().data_handle());
template <class T>
using mark_of_subrange = decltype(std::declval<T &>().next().begin());
template <class T>
using mark_of_adaptor = decltype(std::begin(std::declval<T &>().base()));
template <class T>
using mark_of_iterator = typename std::iterator_traits<T>::iterator_category;
// Elements that can be changed through a const range lie outside it.
template <class T>
using mark_of_shallow_range = decltype(static_cast<void *>(&*std::declval<const T &>().begin()));

template <class T>
constexpr bool is_view =
    has<mark_of_string_view, T> || has<mark_of_span, T> || has<mark_of_mdspan, T> ||
    has<mark_of_subrange, T> || has<mark_of_adaptor, T> || has<mark_of_iterator, T> ||
    has<mark_of_shallow_range, T> || is_one_of<T, std::error_code, std::error_condition>;
template <class T>
inline constexpr bool is_view<T *> = std::is_same_v<T, const char>;
template <class T>
inline constexpr bool is_view<std::reference_wrapper<T>> = true;
template <class T>
inline constexpr bool is_view<std::initializer_list<T>> = true;

// Whether `Test` holds for T, or for anything in it if T is an array or a standard wrapper.
template <template <class> class Test, class T>
struct any_part : Test<T> {};
template <template <class> class Test, class... Parts>
using any_of = std::disjunction<any_part<Test, std::remove_cv_t<Parts>>...>;

template <template <class> class Test, class T, std::size_t Size>
struct any_part<Test, T[Size]> : any_of<Test, T> {};
template <template <class> class Test, class T, std::size_t Size>
struct any_part<Test, std::array<T, Size>> : any_of<Test, T> {};
template <template <class> class Test, class T>
struct any_part<Test, std::optional<T>> : any_of<Test, T> {};
template <template <class> class Test, class First, class Second>
struct any_part<Test, std::pair<First, Second>> : any_of<Test, First, Second> {};
template <template <class> class Test, class... Parts>
struct any_part<Test, std::tuple<Parts...>> : any_of<Test, Parts...> {};
template <template <class> class Test, class... Parts>
struct any_part<Test, std::variant<Parts...>> : any_of<Test, Parts...> {};

template <class T>
struct is_or_has_view;
template <class T>
constexpr bool holds_view = any_of<is_or_has_view, T>::value;

// C++17 cannot list a structure's members. But a structure has a view among them if a list of
// `anything` initialises it, and as long a list of `anything_but_a_view` does not.
struct anything {
  template <class T>
  operator T() const;
};
struct anything_but_a_view {
  template <class T, std::enable_if_t<!holds_view<T>, int> = 0>
  operator T() const;

private: // Were this deleted or absent, the value would go to a nested structure's first member.
  template <class T, std::enable_if_t<holds_view<T>, int> = 0>
  operator T() const;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers" // gcc 10 warns of the short lists.
#pragma GCC diagnostic ignored "-Wmissing-braces"
// These are functions, since in a variable template gcc 10 makes the private access an error.
template <class T, class Value, std::size_t... Indices>
auto try_list(std::index_sequence<Indices...>)
    -> decltype(void(T{(void(Indices), Value())...}), std::true_type());
template <class T, class Value>
std::false_type try_list(...);

template <class T, class Value, class Indices>
constexpr bool is_initialised_by = decltype(try_list<T, Value>(Indices()))::value;

template <class T, std::size_t... Lengths>
constexpr bool has_view_member(std::index_sequence<Lengths...>) {
  if constexpr (std::is_aggregate_v<T>)
    return ((is_initialised_by<T, anything, std::make_index_sequence<Lengths + 1>> &&
             !is_initialised_by<T, anything_but_a_view, std::make_index_sequence<Lengths + 1>>) ||
            ...);
  else
    return false;
}
#pragma GCC diagnostic pop

// Each element of a member that is a built-in array counts as one.
inline constexpr std::size_t members_examined = 32;

template <class T>
struct is_or_has_view
    : std::bool_constant<is_view<T> ||
                         has_view_member<T>(std::make_index_sequence<members_examined>())> {};

template <class T>
struct is_address : std::disjunction<std::is_pointer<T>, std::is_member_function_pointer<T>> {};

// The size of a type that is to be sent. Plain pointers may be, for shmemx_addr_from_pe.
template <class T>
constexpr std::size_t size_of = [] {
  static_assert(std::is_trivially_copyable_v<T>,
                "only trivially copyable types can be sent: other PEs copy the elements as bytes; "
                "send_value, broadcast_value, gather_values and exchange_values take other types");
  static_assert(!holds_view<T>,
                "a string_view, span, iterator, reference or const char * holds only an address, "
                "and an address means nothing on another PE or in a file; pass the values "
                "themselves, as in a std::string or a std::vector");
  return sizeof(T);
}();

} // namespace shmem::detail

#endif
