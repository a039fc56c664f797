#include "coarrays/components.hpp"

#include <cstdlib>

namespace weft::coarrays {
namespace {

// An array's token tells only how far back its descriptor begins. So the token stays true when the
// compiler copies the structure, or replaces the memory unasked. A scalar's token is its address.
// The compiler leaves other tokens undefined, so both kinds bear a mark.
constexpr std::uint64_t array_mark = 0x5765'6674'a77a'0000;
constexpr std::uint64_t distance_bits = 0xffff;
constexpr std::uint64_t scalar_mark = 0xa5c0'0000'0000'0000;
constexpr std::uint64_t address_bits = 0x000f'ffff'ffff'ffff;

std::optional<std::size_t> distance_to_token(void *const *token, const Descriptor &variable) {
  const std::size_t distance = offset_in(variable.bytes(), token);
  return variable.rank > 0 && distance <= Descriptor::size_with(most_dimensions)
             ? std::optional(distance)
             : std::nullopt;
}

} // namespace

void mark_component(void **token, const Descriptor &variable) {
  const auto distance = distance_to_token(token, variable);
  *token = distance ? reinterpret_cast<void *>(array_mark | *distance) : nullptr;
}

bool allocate_component(std::size_t size, void **token, Descriptor &variable) {
  variable.data = static_cast<std::byte *>(std::malloc(std::max(size, 1UL)));
  mark_component(token, variable);
  if (!*token)
    *token =
        reinterpret_cast<void *>(scalar_mark | reinterpret_cast<std::uintptr_t>(variable.data));
  return variable.data;
}

void deallocate_component(void **token) {
  const auto value = reinterpret_cast<std::uintptr_t>(*token);
  if ((value & ~distance_bits) == array_mark) {
    std::byte *start = reinterpret_cast<std::byte *>(token) - (value & distance_bits);
    std::free(std::exchange(reinterpret_cast<Descriptor *>(start)->data, nullptr));
  } else if ((value & ~address_bits) == scalar_mark) {
    std::free(reinterpret_cast<void *>(value & address_bits));
    *token = nullptr;
  }
}

} // namespace weft::coarrays
