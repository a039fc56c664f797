// Records: the small operations that a batch carries, and that the receiver's CPU applies.
//
// A batch is records back to back, with no padding. Each is a Target, a Record, and then:
//
//   put            its data                  get           nothing
//   put_strided    a Repeat, then its data   get_strided   a Repeat
//   update, fetch  the operand, then the expected value if it has one; 8 bytes each
//   message        its bytes. In place of memory, it names the PE that it is for.
//
// If a Record's upper half is that of the one before, it is left out, and a bit of the Target says
// so. That is a run of like operations within 4 GiB.
//
// The reply to a batch holds what its records read, in their order.
#pragma once

#include "fabric/place.hpp"

#include <atomic>
#include <bit>
#include <functional>
#include <mutex>
#include <vector>

namespace weft::fabric {

// Whose memory a record names: the receiver's own, or that of the PE at an index on its host.
enum class Target : std::uint16_t { receiver };
constexpr Target target_at(std::size_t index) { return static_cast<Target>(index + 1); }
constexpr std::optional<std::size_t> index_on_host(Target target) {
  return target == Target::receiver ? std::nullopt
                                    : std::optional(static_cast<std::size_t>(target) - 1);
}
inline constexpr std::uint16_t continues_run = 0x8000;
inline constexpr std::size_t most_targets = continues_run - 1;

using OnMessage = std::function<void(Target addressee, Bytes message)>;

struct Record {
  enum Kind : std::uint8_t { put, get, put_strided, get_strided, update, fetch, message };
  static constexpr std::size_t largest_transfer = 8_KiB;

  static Record of(Kind kind, memory::Location location, std::size_t size) {
    return {location.offset, location.segment, kind, size};
  }
  static Record of(Kind kind, memory::Location location, const Atomic &atomic) {
    return of(kind, location,
              static_cast<int>(atomic.number) << 12 | static_cast<int>(atomic.op) << 4 |
                  atomic.width);
  }

  // A message needs no offset, so that field holds its addressee and its size.
  static Record message_for(Target addressee, std::size_t size) {
    return {size << 16 | static_cast<std::uint64_t>(addressee), 0, message, 0};
  }
  Target addressee() const { return static_cast<Target>(offset & 0xffff); }
  std::size_t message_size() const { return offset >> 16; }

  // Whether the two differ only in their place.
  bool is_like(Record other) const { return kind == other.kind && size == other.size; }

  Atomic atomic() const {
    return {static_cast<AtomicOp>(size >> 4 & 0xff), static_cast<std::uint8_t>(size & 0xf), 0, 0,
            static_cast<Number>(size >> 12)};
  }

  std::uint64_t offset : std::countr_zero(memory::largest_segment);
  std::uint64_t segment : 2;
  std::uint64_t kind : 3;
  std::uint64_t size : 14; // Of the data, or of one block; an atomic's number, operation and width.
};
static_assert(sizeof(Record) == 8 && memory::segment_count == 4);
static_assert(std::endian::native == std::endian::little, "the lower half must come first");

// At its longest.
inline constexpr std::size_t record_head_size = sizeof(Target) + sizeof(Record);

struct Repeat {
  std::int64_t stride;
  std::uint64_t count;
};

// The operands that follow an atomic's record.
constexpr std::size_t operand_size(AtomicOp op) { return uses_expected(op) ? 16 : 8; }

// The memory that records may name. A neighbour's is mapped when a record first names it.
class Targets {
public:
  using Mapper = std::function<SegmentRanges(std::size_t index)>;
  using Waker = std::function<void(std::size_t index)>;
  Targets(const SegmentRanges &own, std::size_t pes_on_host, Mapper map, Waker wake = {});

  // For a neighbour that may be asleep, waiting for a record that has just been applied.
  void wake(Target target) const {
    if (const auto index = index_on_host(target); index && wake_)
      wake_(*index);
  }

  // Null if there is no such PE.
  const SegmentRanges *find(Target target) {
    const auto index = static_cast<std::size_t>(target);
    if (index >= known_.size())
      return nullptr;
    const SegmentRanges *ranges = known_[index];
    return ranges ? ranges : map(index);
  }

private:
  const SegmentRanges *map(std::size_t index);

  const Mapper map_;
  const Waker wake_;
  std::mutex mapping_;
  std::vector<SegmentRanges> ranges_;
  std::vector<std::atomic<const SegmentRanges *>> known_;
};

// Applies records in their order, and returns how many bytes they have written to `read`. They come
// from the network, so nothing may be assumed of them: it returns nothing, and stops short of the
// culprit, if one is malformed, strays outside the segments, or reads more than there is room for.
//
// It wakes the last record's target. A signal or a lock's hand-over ends its batch as a rule.
std::optional<std::size_t> apply_records(Bytes records, Targets &targets, MutableBytes read,
                                         const OnMessage &on_message);

} // namespace weft::fabric
