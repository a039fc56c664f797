#include "tools/site/buffers.hpp"

#include "api/inspection.hpp"
#include "fabric/protocol.hpp"
#include "tools/site/world.hpp"

#include <algorithm>

namespace weft::site {
namespace {

constexpr std::size_t heap_registration_step = 2_MiB;
constexpr std::size_t large_transfer = 1536_KiB;
constexpr std::size_t wanted_heap = 2 * (guard + large_transfer + guard);

alignas(cache_line) std::array<std::byte, small_buffer> remote_global, local_global;

constexpr struct Table {
  constexpr Table() {
    for (std::size_t i = 0; i < small_buffer; ++i)
      bytes[i] = const_pattern[i];
  }
  std::byte bytes[small_buffer]{};
} table;

// Collective. The job ends if a transfer cannot register what it needs, so this keeps room for the
// bounce buffers that the library registers as traffic grows.
bool has_room_to_register(std::size_t size) {
  constexpr std::size_t for_bounce_buffers = 3_MiB;
  return !first_pe_where(!weft_can_register(std::vector<std::byte>(size + for_bounce_buffers)));
}

// Null on every PE or on none.
std::byte *try_to_allocate(std::size_t size) {
  const bool has_room = has_room_to_register(round_up(size, heap_registration_step));
  return has_room ? static_cast<std::byte *>(shmem_malloc(size)) : nullptr;
}

// A provider may register the local buffer of each transfer in flight, unless it is bounced.
std::size_t find_registration_limit() {
  std::size_t size = large_transfer;
  while (size > fabric::bounce_size && !has_room_to_register(Buffers::window * size))
    size = std::max(size / 2, fabric::bounce_size);
  return size;
}

} // namespace

void Pattern::write(MutableBytes buffer) const {
  for (std::size_t i = 0; i < buffer.size(); ++i)
    buffer[i] = (*this)[i];
}

void Pattern::poison(MutableBytes buffer) const {
  for (std::size_t i = 0; i < buffer.size(); ++i)
    buffer[i] = ~(*this)[i];
}

std::optional<std::string> Pattern::find_error(Bytes buffer, std::size_t start,
                                               std::size_t size) const {
  for (std::size_t i = 0; i < buffer.size(); ++i) {
    const bool is_inside = i - start < size;
    if (const std::byte expected = is_inside ? (*this)[i] : ~(*this)[i]; buffer[i] != expected)
      return fmt::format("byte {}{}: expected {:#04x}, found {:#04x}",
                         static_cast<std::ptrdiff_t>(i - start),
                         is_inside ? "" : ", outside the transfer", std::to_integer<int>(expected),
                         std::to_integer<int>(buffer[i]));
  }
  return std::nullopt;
}

Pattern pattern_of(int pe, std::size_t round) {
  return {static_cast<std::uint32_t>(derive_tag(pe, round))};
}

Bytes const_table() { return table.bytes; }

Buffers::Buffers() : heap_size_(wanted_heap) {
  for (; heap_size_ >= 2 * small_buffer; heap_size_ = round_down(heap_size_ / 2, 2 * cache_line))
    if (heap_.reset(try_to_allocate(heap_size_)); heap_)
      break;
  if (heap_) {
    const MutableBytes block(heap_.get(), heap_size_);
    remote_.push_back({"heap", block.first(heap_size_ / 2)});
    local_.push_back({"heap", block.last(heap_size_ / 2)});
  }
  registration_limit_ = find_registration_limit();
  malloced_.resize(guard + large_transfer + guard);
  remote_.push_back({"globals", remote_global});
  local_.insert(local_.end(),
                {{"globals", local_global}, {"stack", stack_}, {"malloc", malloced_}});
}

void Buffers::FreeSymmetric::operator()(std::byte *block) const { shmem_free(block); }

std::size_t Buffers::largest_transfer(Bytes one, Bytes other) const {
  return std::min(std::min(one.size(), other.size()) - 2 * guard, registration_limit_);
}

std::size_t Buffers::largest_transfer() const {
  return largest_transfer(remote_.front().bytes, local_.front().bytes);
}

bool Buffers::has_full_heap() const { return heap_size_ == wanted_heap; }

bool Buffers::can_register_enough() const { return registration_limit_ == large_transfer; }

} // namespace weft::site
