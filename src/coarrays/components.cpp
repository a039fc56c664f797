#include "coarrays/components.hpp"

#include "coarrays/transfers.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace weft::coarrays {
namespace {

// An array's token says nothing, since MOVE_ALLOC overwrites it. Its descriptor lies just before
// it. A scalar's token is its address with this mark, and lies somewhere after the pointer itself.
constexpr std::uint64_t scalar_mark = 0xa5c0'0000'0000'0000;
constexpr std::uint64_t address_bits = 0x000f'ffff'ffff'ffff;
constexpr std::size_t farthest_token = 1_MiB;

// It spares most programs the search for components. Relaxed: it is set before any can be fetched.
std::atomic<bool> has_components = false;

bool is_mapped(const std::byte *start, std::size_t size) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(start) % getpagesize();
  return msync(const_cast<std::byte *>(start) - into_page, into_page + size, MS_ASYNC) == 0;
}

// For a search backwards from `known`, which is mapped. Each page costs one system call.
bool can_step_back(const void *known, std::size_t step) {
  return reinterpret_cast<std::uintptr_t>(known) % getpagesize() >= step ||
         is_mapped(static_cast<const std::byte *>(known) - step, step);
}

// Whether these bytes begin with the descriptor of an allocated array. Its fields depend on each
// other so much that other data does not pass for one.
bool describes_array(Bytes bytes) {
  const auto &array = *reinterpret_cast<const Descriptor *>(bytes.data());
  if (bytes.size() < Descriptor::size_with(1) || array.rank < 1 || array.rank > most_dimensions ||
      bytes.size() < Descriptor::size_with(array.rank) || !array.data || array.version != 0 ||
      array.type < Type::integer || array.type > Type::character)
    return false;
  std::size_t stride = 1, offset = 0; // Unsigned, so that other data cannot overflow them.
  for (const Dimension &dimension : std::span(array.dimensions, array.rank)) {
    if (std::cmp_not_equal(dimension.stride, stride))
      return false;
    offset -= dimension.lower * stride;
    stride *= dimension.extent();
  }
  return offset == static_cast<std::size_t>(array.offset);
}

// Some components' descriptors have room for one codimension.
Descriptor *array_before(void **token) {
  auto *end = reinterpret_cast<std::byte *>(token);
  for (int room = 1; room <= most_dimensions + 1; ++room) {
    const std::size_t size = Descriptor::size_with(room);
    if (!can_step_back(end, size))
      break;
    if (auto *array = reinterpret_cast<Descriptor *>(end - size);
        array->rank >= room - 1 && describes_array({end - size, size}))
      return array;
  }
  return nullptr;
}

// Null if the compiler has since given the component other memory, without a word to the library.
std::uintptr_t *pointer_before(std::uintptr_t *token, std::size_t reach) {
  if ((*token & ~address_bits) != scalar_mark)
    return nullptr;
  for (std::uintptr_t *word = token; reach >= sizeof *word && can_step_back(word, sizeof *word);
       reach -= sizeof *word)
    if (*--word == (*token & address_bits))
      return word;
  return nullptr;
}

// A pointer component may be undefined, so the result is null unless the owner has such memory.
std::byte *fetch_memory(const std::byte *address, std::size_t size, bool is_structure,
                        WorldPe owner);

void fetch_components_in(MutableBytes values, WorldPe owner) {
  for (std::size_t at = 0; at + sizeof(void *) <= values.size(); at += sizeof(void *)) {
    auto *word = reinterpret_cast<std::uintptr_t *>(&values[at]);
    if (describes_array(values.subspan(at))) {
      auto &array = *reinterpret_cast<Descriptor *>(word);
      array.data = fetch_memory(array.data, array.count() * array.element_size,
                                array.type == Type::derived, owner);
    } else if (std::uintptr_t *pointer = pointer_before(word, at)) {
      *pointer = reinterpret_cast<std::uintptr_t>(
          fetch_memory(reinterpret_cast<std::byte *>(*pointer), any_size, true, owner));
      *word = *pointer ? scalar_mark | *pointer : 0;
    }
  }
}

std::byte *fetch_memory(const std::byte *address, std::size_t size, bool is_structure,
                        WorldPe owner) {
  Parcel result =
      errands::ask(coindexed_reference, owner, Errand::read_memory, [&](Writer &errand) {
        errand.add(bytes_of(address));
        errand.add(bytes_of(size));
      });
  Reader reader(result);
  if (reader.is_done())
    return nullptr;
  const Bytes bytes = reader.next_elements();
  std::byte *copy = reader.keep(bytes).release();
  if (is_structure)
    fetch_components_in({copy, bytes.size()}, owner);
  return copy;
}

} // namespace

void declare_component(void **token) {
  has_components.store(true, std::memory_order_relaxed);
  *token = nullptr;
}

bool allocate_component(std::size_t size, void **token, Descriptor &variable) {
  declare_component(token);
  variable.data = static_cast<std::byte *>(std::malloc(std::max(size, 1UL)));
  if (variable.rank == 0 && variable.data)
    *token =
        reinterpret_cast<void *>(scalar_mark | reinterpret_cast<std::uintptr_t>(variable.data));
  return variable.data;
}

void deallocate_component(void **token) {
  if (Descriptor *array = array_before(token))
    std::free(std::exchange(array->data, nullptr));
  else if (auto *pointer =
               pointer_before(reinterpret_cast<std::uintptr_t *>(token), farthest_token))
    std::free(reinterpret_cast<void *>(*pointer));
  *token = nullptr;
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
  if (is_mapped(address, size == any_size ? 1 : size))
    result.add_elements(
        {address, {Type::derived, 0, size == any_size ? malloc_usable_size(address) : size}});
}

} // namespace weft::coarrays
