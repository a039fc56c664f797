#include "diagnose/objects.hpp"

#include <algorithm>
#include <mutex>

namespace weft::diagnose {
namespace {

const std::byte *byte_at(const volatile void *address) {
  return static_cast<const std::byte *>(const_cast<const void *>(address));
}

const std::byte *end_of(Bytes bytes) { return bytes.data() + bytes.size(); }

} // namespace

void Objects::note_allocated(const void *block, std::size_t size, Site site) {
  const Bytes bytes(byte_at(block), size);
  const std::lock_guard guard(lock_);
  auto first = blocks_.lower_bound(bytes.data());
  if (first != blocks_.begin() && end_of(std::prev(first)->second.bytes) > bytes.data())
    --first;
  blocks_.erase(first, blocks_.lower_bound(end_of(bytes)));
  blocks_[bytes.data()] = {bytes, site, std::nullopt};
}

void Objects::note_freed(const void *block, Site site) {
  const std::lock_guard guard(lock_);
  blocks_.at(byte_at(block)).freed = site;
}

void Objects::forget_blocks() {
  const std::lock_guard guard(lock_);
  blocks_.clear();
}

bool Objects::is_in_heap(const void *address) const {
  const memory::Segment &heap = segments_[memory::heap_segment];
  return heap.holds(heap.offset_of(address), 1);
}

std::optional<Objects::Block> Objects::block_before(const std::byte *address) const {
  const std::shared_lock guard(lock_);
  const auto after = blocks_.upper_bound(address);
  return after == blocks_.begin() ? std::nullopt : std::optional(std::prev(after)->second);
}

void Objects::check(Routine routine, rma::Argument argument, std::size_t bytes, std::size_t count,
                    std::ptrdiff_t stride) const {
  const std::byte *start = byte_at(argument.address);
  if (bytes == 0 || count == 0 || !segments_.locate(start, 1))
    return;

  const auto check_within = [&](Bytes object, auto name) {
    const std::size_t offset = start - object.data();
    const std::size_t reach =
        std::min<std::size_t>(saturating_product(std::abs(stride), count - 1), PTRDIFF_MAX);
    const std::size_t ahead = std::min<std::size_t>(bytes, PTRDIFF_MAX) + (stride > 0 ? reach : 0);
    if (stride < 0 && reach > offset)
      fail(routine,
           "the stride takes {} {} bytes before the start of {}; check the count and the "
           "stride",
           argument.name, reach - offset, name());
    if (offset > object.size() || ahead > object.size() - offset)
      fail(routine,
           "{} bytes at {} run {} bytes past the end of {}; they begin at its byte {}, so "
           "check the index, the count and the element size",
           ahead, argument.name, offset + ahead - object.size(), name(), offset);
  };

  if (!is_in_heap(start)) {
    if (const Variable *variable = variable_at_or_before(start))
      check_within(variable->bytes, [&] {
        return fmt::format("the global {}, of {} bytes", variable->name, variable->bytes.size());
      });
    return;
  }
  const auto block = block_before(start);
  if (!block)
    fail(routine,
         "{} is in no block of the symmetric heap; check the index, and that the block "
         "is not from before shmem_finalize",
         argument.name);
  const auto name = [&] {
    return fmt::format("the block of {} bytes allocated{}", block->bytes.size(),
                       at(block->allocated));
  };
  if (block->freed && start < end_of(block->bytes))
    fail(routine,
         "{} is in {}, which was freed{}; free a block after its last use, and after "
         "shmem_realloc use the pointer that it returns",
         argument.name, name(), at(*block->freed));
  check_within(block->bytes, name);
}

Objects::Object Objects::object_at(const void *address) const {
  if (const auto block = is_in_heap(address) ? block_before(byte_at(address)) : std::nullopt;
      block && encloses(block->bytes, address, 1))
    return {block->bytes, nullptr, block->allocated, true};
  const Variable *variable = variable_at(address);
  return {variable ? variable->bytes : Bytes(), variable, nullptr,
          segments_.locate(address, 1).has_value()};
}

std::size_t Objects::room_at(const void *address) const {
  const auto room_in = [&](Bytes object) {
    return std::max<std::ptrdiff_t>(end_of(object) - byte_at(address), 0);
  };
  if (const auto block = is_in_heap(address) ? block_before(byte_at(address)) : std::nullopt)
    return room_in(block->bytes);
  const Variable *variable = variable_at(address);
  return variable ? room_in(variable->bytes) : any_size;
}

std::string Objects::name_of(const volatile void *element, std::size_t size) const {
  const std::byte *address = byte_at(element);
  const auto index_in = [&](Bytes object) { return (address - object.data()) / size; };
  const bool is_heaps = is_in_heap(address);

  if (const Variable *variable = is_heaps ? nullptr : variable_at(address))
    return variable->bytes.size() == size
               ? variable->name
               : fmt::format("{}[{}]", variable->name, index_in(variable->bytes));
  if (const auto block = is_heaps ? block_before(address) : std::nullopt)
    return fmt::format("element {} of the block allocated{}", index_in(block->bytes),
                       at(block->allocated));
  if (const auto location = segments_.locate(address, 1))
    return fmt::format("the variable at offset {} of the {}", location->offset + 0,
                       is_heaps ? "heap" : "globals");
  return "a variable in a team's block";
}

} // namespace weft::diagnose
