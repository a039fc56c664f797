#include "coarrays/components.hpp"

#include "coarrays/transfers.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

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

// It spares most programs the search for tokens. Relaxed: it is set before any image can get one.
std::atomic<bool> has_components = false;

// A pointer component may be undefined, so the result is null unless the owner has such memory.
std::byte *fetch_memory(const std::byte *address, std::size_t size, bool may_hold_tokens,
                        WorldPe owner);

void fetch_components_in(MutableBytes values, WorldPe owner) {
  const std::span words(reinterpret_cast<std::uintptr_t *>(values.data()),
                        values.size() / sizeof(void *));
  for (std::uintptr_t &token : words) {
    if ((token & ~distance_bits) == array_mark &&
        (token & distance_bits) <= offset_in(values, &token)) {
      auto &array = *reinterpret_cast<Descriptor *>(reinterpret_cast<std::byte *>(&token) -
                                                    (token & distance_bits));
      if (array.data && Section(array, 0).is_packed())
        array.data = fetch_memory(array.data, array.count() * array.element_size,
                                  array.type == Type::derived, owner);
    } else if ((token & ~address_bits) == scalar_mark) {
      // A structure's tokens follow its components.
      const auto earlier = words.first(&token - words.data());
      const auto pointer = std::find(earlier.rbegin(), earlier.rend(), token & address_bits);
      if (pointer == earlier.rend())
        continue;
      *pointer = reinterpret_cast<std::uintptr_t>(
          fetch_memory(reinterpret_cast<std::byte *>(*pointer), any_size, true, owner));
      token = scalar_mark | *pointer;
    }
  }
}

std::byte *fetch_memory(const std::byte *address, std::size_t size, bool may_hold_tokens,
                        WorldPe owner) {
  const Buffer result =
      errands::ask(coindexed_reference, owner, Errand::read_memory, [&](Writer &errand) {
        errand.add(bytes_of(address));
        errand.add(bytes_of(size));
      });
  if (result.empty())
    return nullptr;
  const Bytes bytes = Reader(result).next();
  auto *copy = static_cast<std::byte *>(std::malloc(std::max(bytes.size(), 1UL)));
  if (!copy)
    throw std::bad_alloc();
  std::ranges::copy(bytes, copy);
  if (may_hold_tokens)
    fetch_components_in({copy, bytes.size()}, owner);
  return copy;
}

} // namespace

void mark_component(void **token, const Descriptor &variable) {
  has_components.store(true, std::memory_order_relaxed);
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

void fetch_components(const Section &values, WorldPe owner) {
  if (values.element.type != Type::derived || values.element.size % sizeof(void *) != 0 ||
      !has_components.load(std::memory_order_relaxed))
    return;
  const Section::Runs runs = values.runs();
  values.for_each_run(runs, [&](std::byte *run, std::size_t) {
    for (std::ptrdiff_t block = 0; std::cmp_less(block, runs.blocks); ++block)
      fetch_components_in({run + block * runs.stride, runs.block}, owner);
  });
}

// A scalar's size is that of its block from malloc.
void read_memory(Reader &errand, Writer &result) {
  auto *address = errand.next<std::byte *>();
  const std::size_t size = errand.next<std::size_t>();
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(address) % getpagesize();
  if (msync(address - into_page, into_page + (size == any_size ? 1 : size), MS_ASYNC) == 0)
    result.add({address, size == any_size ? malloc_usable_size(address) : size});
}

} // namespace weft::coarrays
