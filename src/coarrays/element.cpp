#include "coarrays/element.hpp"

#include "base/error.hpp"

namespace weft::coarrays {
namespace {

bool is_number(Element element) {
  return element.type >= Type::integer && element.type <= Type::complex;
}

// For a complex number, this gives the type of its parts.
void with_number(Element element, auto visit) {
  element.type == Type::real || element.type == Type::complex ? with_real(element.kind, visit)
                                                              : with_integer(element.kind, visit);
}

void convert_numbers(std::byte *dest, Element to, const std::byte *source, Element from,
                     std::size_t count) {
  with_number(to, [&]<class To>(To) {
    with_number(from, [&]<class From>(From) {
      for (std::size_t index = 0; index < count; ++index) {
        From before[2] = {};
        std::memcpy(before, source + index * from.size, sizeof(From));
        if (from.type == Type::complex)
          std::memcpy(&before[1], source + index * from.size + sizeof(From), sizeof(From));
        const To after[2] = {static_cast<To>(before[0]), static_cast<To>(before[1])};
        std::memcpy(dest + index * to.size, after, sizeof(To));
        if (to.type == Type::complex)
          std::memcpy(dest + index * to.size + sizeof(To), &after[1], sizeof(To));
      }
    });
  });
}

// Cuts the text short, or pads it with blanks.
template <class To, class From>
void convert_text(MutableBytes dest, Bytes source) {
  for (; !dest.empty(); dest = dest.subspan(sizeof(To))) {
    const From character = take<From>(source).value_or(' ');
    const To converted = character <= std::numeric_limits<To>::max() ? character : '?';
    std::memcpy(dest.data(), &converted, sizeof converted);
  }
}

void convert_texts(std::byte *dest, Element to, const std::byte *source, Element from,
                   std::size_t count) {
  using Narrow = unsigned char;
  const auto convert_one =
      to.kind == 1
          ? (from.kind == 1 ? convert_text<Narrow, Narrow> : convert_text<Narrow, char32_t>)
          : (from.kind == 1 ? convert_text<char32_t, Narrow> : convert_text<char32_t, char32_t>);
  for (std::size_t index = 0; index < count; ++index)
    convert_one({dest + index * to.size, to.size}, {source + index * from.size, from.size});
}

} // namespace

void convert(std::byte *dest, Element to, const std::byte *source, Element from,
             std::size_t count) {
  if (is_number(to) && is_number(from))
    convert_numbers(dest, to, source, from, count);
  else if (to.type == Type::character && from.type == Type::character)
    convert_texts(dest, to, source, from, count);
  else if (to.size == from.size)
    std::memcpy(dest, source, count * to.size);
  else
    throw Error("gfortran has described elements of {} bytes on the left side, and {} on the "
                "right; assign the right side to a local variable first",
                to.size, from.size);
}

} // namespace weft::coarrays
