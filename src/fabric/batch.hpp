// The format of batches: small operations to one PE, packed into a message that its CPU applies.
//
// A batch is a BatchHeader and then records, with no padding. Each record is followed by:
//
//   put            its data                  get           nothing
//   put_strided    a Repeat, then its data   get_strided   a Repeat
//   update, fetch  the operand, then the expected value if it has one; 8 bytes each
//   notice         its identifier, in 8 bytes. It names no memory.
//
// An answer is a Receipt and then, in record order, whatever the receipt's last batch read.
#pragma once

#include "fabric/place.hpp"

#include <bit>
#include <vector>

namespace weft::fabric {

// The target has applied this many of a channel's batches.
struct Receipt {
  std::uint32_t channel;
  std::uint32_t applied;
};
inline constexpr std::uint32_t no_channel = UINT32_MAX;

struct BatchHeader {
  std::uint32_t channel;
  std::uint32_t number;
  Receipt for_receiver; // One that was owed anyway, or no_channel.
};

// Tells where to answer a channel that has an endpoint of its own. The endpoint's name follows it.
struct Introduction {
  std::uint32_t channel;
  std::uint32_t context; // Of a scalable endpoint.
};

// A channel has at most this many unanswered batches for each PE.
inline constexpr std::uint32_t batch_window = 8;

struct Record {
  enum Kind : std::uint8_t { put, get, put_strided, get_strided, update, fetch, notice };
  static constexpr std::size_t largest_size = 8_KiB;

  static Record of(Kind kind, memory::Location location, std::size_t size) {
    return {location.offset, location.segment, kind, size};
  }
  static Record of(Kind kind, memory::Location location, const Atomic &atomic) {
    return of(kind, location,
              static_cast<int>(atomic.number) << 12 | static_cast<int>(atomic.op) << 4 |
                  atomic.width);
  }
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

struct Repeat {
  std::int64_t stride;
  std::uint64_t count;
};

// The operands that follow an atomic's record.
constexpr std::size_t operand_size(AtomicOp op) { return uses_expected(op) ? 16 : 8; }

// Returns how many bytes the records will read, or nothing if any is malformed or strays outside
// the segments. Records come from the network, so nothing may be assumed of them.
std::optional<std::size_t> check_records(Bytes records, const SegmentRanges &segments);

// For records that have passed the check. `read` has room for what they read. Returns the
// identifiers of the notices among them.
std::vector<std::uint64_t> apply_records(Bytes records, const SegmentRanges &segments,
                                         std::byte *read);

} // namespace weft::fabric
