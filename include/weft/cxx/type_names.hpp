// Part of <shmem.hpp>: the name that a checkpoint gives its element type. It is part of the stored
// format, so it must not depend on the compiler or on its standard library.
#ifndef WEFT_CXX_TYPE_NAMES_HPP
#define WEFT_CXX_TYPE_NAMES_HPP

#include <weft/cxx/encoding.hpp>

namespace shmem::detail {

// It ends with "T = " and the type, and then a bracket.
template <class T>
const char *signature_with() {
  return __PRETTY_FUNCTION__;
}

// Without its scope or its template arguments.
template <class T>
std::string bare_name() {
  if constexpr (is_one_of<T, bool, char>) {
    return std::is_same_v<T, bool> ? "bool" : "char";
  } else if constexpr (std::is_arithmetic_v<T>) {
    const char *kind = std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
    return kind + std::to_string(8 * sizeof(T));
  } else {
    std::string_view name = signature_with<T>();
    name.remove_suffix(1);
    for (int depth = 0; depth > 0 || name.back() == '>'; name.remove_suffix(1))
      depth += (name.back() == '>') - (name.back() == '<');
    return std::string(name.substr(name.find_last_of(": ") + 1));
  }
}

template <class T>
std::string type_name();

// Any other template's arguments may be incomplete types.
template <class T>
struct arguments_of {
  static std::string names() { return ""; }
};
template <template <class...> class Template, class... Arguments>
struct arguments_of<Template<Arguments...>> {
  static std::string names() {
    using T = Template<Arguments...>;
    std::string list;
    if constexpr (has_parts<T> || is_a<std::optional, T> || is_a<std::variant, T>)
      ((list += ", " + type_name<std::remove_cv_t<Arguments>>()), ...);
    else
      ((list += ", " + bare_name<std::remove_cv_t<Arguments>>()), ...);
    return "<" + list.erase(0, 2) + ">";
  }
};

// As in "pair<string, vector<int32>>" or "Point (24 bytes)".
template <class T>
std::string type_name() {
  std::string name = bare_name<T>();
  if constexpr (std::is_same_v<T, std::string>)
    name = "string";
  else if constexpr (has<mark_of_container, T>)
    name += "<" + type_name<std::remove_cv_t<typename T::value_type>>() + ">";
  else
    name += arguments_of<T>::names();
  if constexpr (is_plain<T> && !std::is_arithmetic_v<T>)
    name += " (" + std::to_string(sizeof(T)) + " bytes)";
  return name;
}

} // namespace shmem::detail

#endif
