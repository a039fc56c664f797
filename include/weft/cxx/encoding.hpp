// Part of <shmem.hpp>: values as bytes, for other PEs and for checkpoints. So this is a stored
// format, and may only be added to.
//
// Plain data is its own bytes. A string or vector is its length and then its elements. A pair or
// tuple is its parts, and an optional is a bool and then any value. cereal does all the rest.
#ifndef WEFT_CXX_ENCODING_HPP
#define WEFT_CXX_ENCODING_HPP

#include <weft/cxx/cereal.hpp>

#include <string>
#include <vector>

namespace shmem::detail {

template <template <class...> class Template, class T>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template, Template<Arguments...>> = true;

template <class T>
constexpr bool has_parts = is_a<std::pair, T> || is_a<std::tuple, T>;

// Whether a pair is trivially copyable depends on the standard library, so it never counts.
template <class T>
constexpr bool is_plain =
    std::is_trivially_copyable_v<T> && !has_parts<T> && !is_a<std::optional, T>;

template <class T>
constexpr bool is_sequence = is_a<std::vector, T> || is_a<std::basic_string, T>;
template <class T>
constexpr bool is_copied_in_bulk = is_plain<T> && !std::is_same_v<T, bool>;

template <class T>
using mark_of_container = std::enable_if_t<!std::is_same_v<T, typename T::value_type>,
                                           decltype(std::declval<T &>().begin())>;

template <class T>
constexpr bool check_encodable();

// It is also what reports a type that is not, once, and by the innermost type at fault.
template <class T>
constexpr bool is_encodable = check_encodable<std::remove_cv_t<T>>();

template <class T>
constexpr bool are_parts_encodable = true;
template <template <class...> class Template, class... Parts>
inline constexpr bool are_parts_encodable<Template<Parts...>> = (is_encodable<Parts> && ...);

template <class T>
constexpr bool check_encodable() {
  if constexpr (has_parts<T> || is_a<std::optional, T>) {
    return are_parts_encodable<T>;
  } else if constexpr (is_sequence<T>) {
    return is_encodable<typename T::value_type>;
  } else if constexpr (std::is_array_v<T>) {
    static_assert(!std::is_array_v<T>, "a literal or a built-in array cannot be sent as a value; "
                                       "pass a std::string, a std::array or a std::vector");
    return false;
  } else if constexpr (is_plain<T> || std::is_reference_v<T>) {
    constexpr bool is_value = !any_of<is_address, T>::value && !std::is_reference_v<T>;
    static_assert(is_value,
                  "an address means nothing on another PE; pass the value itself, or an index");
    if constexpr (is_value)
      return size_of<T> > 0;
    return false;
  } else {
    static_assert(archives::is_installed<T>,
                  "sending this type needs the cereal library: install it (libcereal-dev), and do "
                  "not use -fno-rtti");
    constexpr bool is_known = archives::knows<T> && std::is_default_constructible_v<T>;
    static_assert(is_known || !archives::is_installed<T>,
                  "this type cannot be sent: give it a default constructor, and a member such as "
                  "template <class Archive> void serialize(Archive &archive) { archive(a, b); }");
    if constexpr (is_known && has<mark_of_container, T>)
      return is_encodable<typename T::value_type>;
    return is_known;
  }
}

template <class T>
void encode(writer &out, const T &value) { // NOLINT(misc-no-recursion): the type gets smaller.
  if constexpr (!is_encodable<T>) {
  } else if constexpr (has_parts<T>) {
    std::apply([&](const auto &...parts) { (detail::encode(out, parts), ...); }, value);
  } else if constexpr (is_a<std::optional, T>) {
    detail::encode(out, value.has_value());
    if (value)
      detail::encode(out, *value);
  } else if constexpr (is_sequence<T>) {
    using Element = typename T::value_type;
    out.write_length(value.size());
    if constexpr (is_copied_in_bulk<Element>)
      out.write(value.data(), value.size() * sizeof(Element));
    else
      for (const Element &element : value)
        detail::encode(out, element);
  } else if constexpr (is_plain<T>) {
    out.write(std::addressof(value), sizeof(T));
  } else {
    archives::save_with_cereal(out, value);
  }
}

template <class T>
T decode(reader &in);

// Braces evaluate from left to right.
template <class T, std::size_t... Indices>
T decode_parts([[maybe_unused]] reader &in, std::index_sequence<Indices...>) {
  return T{decode<std::remove_cv_t<std::tuple_element_t<Indices, T>>>(in)...};
}

template <class T>
T decode_sequence(reader &in) {
  using Element = typename T::value_type;
  const std::uint64_t length = in.read_length();
  if constexpr (std::is_same_v<Element, char>) {
    const char *first = in.take(length);
    return T(first, first + length);
  } else if constexpr (is_copied_in_bulk<Element> && std::is_default_constructible_v<Element>) {
    reader elements({in.take(length, sizeof(Element)), length * sizeof(Element)});
    T sequence(length, Element());
    elements.read(sequence.data(), elements.left());
    return sequence;
  } else {
    T sequence;
    sequence.reserve(std::min<std::uint64_t>(length, in.left()));
    while (sequence.size() < length)
      sequence.push_back(decode<Element>(in));
    return sequence;
  }
}

template <class T>
T decode(reader &in) {
  if constexpr (!is_encodable<T>) {
    std::terminate();
  } else if constexpr (has_parts<T>) {
    return decode_parts<T>(in, std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (is_a<std::optional, T>) {
    return decode<char>(in) != 0 ? T(std::in_place, decode<typename T::value_type>(in)) : T();
  } else if constexpr (is_sequence<T>) {
    return decode_sequence<T>(in);
  } else if constexpr (is_plain<T>) {
    return filled<T>([&](void *dest) { in.read(dest, sizeof(T)); });
  } else {
    T value{};
    archives::load_with_cereal(in, value);
    return value;
  }
}

template <class T>
T decode_whole(std::string_view bytes) {
  reader in(bytes);
  T value = decode<T>(in);
  in.finish();
  return value;
}

} // namespace shmem::detail

#endif
