// Which bytes of one page of addresses have been accessed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>

namespace weft::diagnose::race {

using Address = std::uintptr_t;

// It has nothing to do with the machine's pages.
inline constexpr Address page_bytes = 4096;

struct Interval {
  Address begin = 0;
  Address end = 0;

  bool holds(Address address) const { return address - begin < end - begin; }
  void widen_to(Interval other) {
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

// Calls `visit` with the number of each page that an interval touches, and its offsets there.
void for_each_page(Interval interval, auto visit) {
  for (Address page = interval.begin / page_bytes; page * page_bytes < interval.end; ++page) {
    const Address start = page * page_bytes;
    visit(page, Interval{std::max(interval.begin, start) - start,
                         std::min(interval.end - start, page_bytes)});
  }
}

// Most sets are one interval, and only the rest have a bitmap.
class ByteSet {
public:
  ByteSet() = default;
  explicit ByteSet(Interval offsets) : begin_(offsets.begin), end_(offsets.end) {}

  bool is_empty() const { return begin_ == end_; }
  std::size_t extra_memory() const { return bits_ ? sizeof *bits_ : 0; }

  void add(Interval offsets) {
    if (is_empty())
      begin_ = end_ = offsets.begin;
    if (bits_ || offsets.begin > end_ || offsets.end < begin_)
      mark(bits(), offsets);
    widen_to(offsets);
  }

  void add(const ByteSet &other) {
    if (!other.bits_)
      return add(other.hull());
    Bits &own = bits();
    for (std::size_t index = 0; index < own.size(); ++index)
      own[index] |= (*other.bits_)[index];
    widen_to(other.hull());
  }

  void remove(Interval offsets) {
    if (offsets.begin <= begin_ && offsets.end >= end_)
      *this = {};
    else if (offsets.begin < end_ && offsets.end > begin_)
      for (Address index = offsets.begin / 64; index * 64 < offsets.end; ++index)
        bits()[index] &= ~mask_of(offsets, index);
  }

  // From the first byte that is in both to the last.
  std::optional<Interval> overlap(const ByteSet &other) const {
    const Interval both{std::max(begin_, other.begin_), std::min(end_, other.end_)};
    if (both.begin >= both.end)
      return std::nullopt;
    if (!bits_ && !other.bits_)
      return both;
    std::optional<Interval> found;
    for (Address index = both.begin / 64; index * 64 < both.end; ++index)
      if (const std::uint64_t common = mask_of(both, index) & word(index) & other.word(index))
        found = {found ? found->begin : index * 64 + std::countr_zero(common),
                 index * 64 + std::bit_width(common)};
    return found;
  }

private:
  using Bits = std::array<std::uint64_t, page_bytes / 64>;

  // The interval must touch the word.
  static std::uint64_t mask_of(Interval offsets, Address index) {
    const Address start = index * 64;
    return UINT64_MAX << (std::max(offsets.begin, start) - start) &
           UINT64_MAX >> (start + 64 - std::min(offsets.end, start + 64));
  }
  static void mark(Bits &bits, Interval offsets) {
    const Address first = offsets.begin / 64, last = (offsets.end - 1) / 64;
    bits[first] |= mask_of(offsets, first);
    if (first == last)
      return;
    std::fill(&bits[first + 1], &bits[last], UINT64_MAX);
    bits[last] |= mask_of(offsets, last);
  }

  Interval hull() const { return {begin_, end_}; }
  std::uint64_t word(Address index) const { return bits_ ? (*bits_)[index] : UINT64_MAX; }
  void widen_to(Interval offsets) {
    begin_ = std::min<Address>(begin_, offsets.begin);
    end_ = std::max<Address>(end_, offsets.end);
  }
  Bits &bits() {
    if (!bits_) {
      bits_ = std::make_unique<Bits>();
      if (!is_empty())
        mark(*bits_, hull());
    }
    return *bits_;
  }

  std::uint16_t begin_ = 0;
  std::uint16_t end_ = 0;
  std::unique_ptr<Bits> bits_;
};

} // namespace weft::diagnose::race
