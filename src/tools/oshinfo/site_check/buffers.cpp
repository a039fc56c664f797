#include "tools/oshinfo/site_check/buffers.hpp"

#include "tools/oshinfo/site_check/world.hpp"

#include <algorithm>

namespace weft::site {
namespace {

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
    if (heap_.reset(static_cast<std::byte *>(shmem_malloc(heap_size_))); heap_)
      break;
  if (heap_) {
    const MutableBytes block(heap_.get(), heap_size_);
    remote_.push_back({"heap", block.first(heap_size_ / 2)});
    local_.push_back({"heap", block.last(heap_size_ / 2)});
  }
  malloced_.resize(guard + large_transfer + guard);
  remote_.push_back({"globals", remote_global});
  local_.insert(local_.end(),
                {{"globals", local_global}, {"stack", stack_}, {"malloc", malloced_}});
}

void Buffers::FreeSymmetric::operator()(std::byte *block) const { shmem_free(block); }

std::size_t Buffers::largest_transfer(Bytes one, Bytes other) const {
  return std::min(one.size(), other.size()) - 2 * guard;
}

std::size_t Buffers::largest_transfer() const {
  return largest_transfer(remote_.front().bytes, local_.front().bytes);
}

bool Buffers::has_full_heap() const { return heap_size_ == wanted_heap; }

} // namespace weft::site
