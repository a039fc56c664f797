#include "fabric/batch.hpp"

#include "node/atomics.hpp"
#include "node/copy.hpp"

namespace weft::fabric {
namespace {

// Whether all the blocks lie in a segment, given that the first does.
bool repeats_within(std::size_t segment, std::size_t offset, std::size_t block, Repeat repeat) {
  const auto stride = static_cast<std::uint64_t>(repeat.stride);
  if (repeat.count == 0 || repeat.count > UINT32_MAX)
    return false;
  return repeat.stride < 0
             ? saturating_product(-stride, repeat.count - 1) <= offset
             : saturating_product(stride, repeat.count - 1) <= segment - offset - block;
}

bool is_known(const Atomic &atomic) {
  return static_cast<int>(atomic.op) < atomic_op_count && atomic.number <= Number::floating;
}

// Passes each record to `visit`, with the address that it names and the bytes that follow it.
// Returns false at the first that is malformed.
[[gnu::always_inline]] inline bool walk(Bytes records, const SegmentRanges &segments, auto &visit) {
  while (!records.empty()) {
    const auto record = take<Record>(records);
    if (!record)
      return false;
    const auto kind = static_cast<Record::Kind>(record->kind);
    const bool is_atomic = kind == Record::update || kind == Record::fetch;
    const MutableBytes segment = segments[record->segment];
    const std::size_t offset = record->offset;
    const std::size_t size = is_atomic ? record->atomic().width : record->size;
    if (size == 0) [[unlikely]] {
      const auto id = take<std::uint64_t>(records);
      if (kind != Record::notice || !id)
        return false;
      visit.notice(*id);
      continue;
    }
    if (offset + size > segment.size()) // Neither has the bits to overflow.
      return false;
    std::byte *address = segment.data() + offset;

    std::size_t follows = 0;
    if (kind == Record::put) {
      if ((follows = size) > records.size())
        return false;
      visit.put(address, records.data(), size);
    } else if (kind == Record::get) {
      visit.get(address, size);
    } else if (is_atomic) {
      Atomic atomic = record->atomic();
      if ((follows = operand_size(atomic.op)) > records.size() || (size != 4 && size != 8) ||
          (is_extended(atomic.op) && !is_known(atomic)))
        return false;
      std::memcpy(&atomic.operand, records.data(), 8);
      std::memcpy(&atomic.expected, records.data() + follows - 8, 8);
      visit.atomic(address, atomic, kind == Record::fetch);
    } else {
      const auto repeat = take<Repeat>(records);
      if (kind > Record::fetch || !repeat || !repeats_within(segment.size(), offset, size, *repeat))
        return false;
      if ((follows = kind == Record::put_strided ? size * repeat->count : 0) > records.size())
        return false;
      visit.strided(address, follows > 0 ? records.data() : nullptr, size, *repeat);
    }
    records = records.subspan(follows);
  }
  return true;
}

// The cache misses overlap here. As atomics are applied, they would come one after another.
struct Check {
  void put(std::byte *at, const std::byte *, std::size_t) { __builtin_prefetch(at); }
  void get(std::byte *at, std::size_t size) {
    __builtin_prefetch(at);
    read += size;
  }
  void atomic(std::byte *at, const Atomic &atomic, bool fetches) {
    get(at, fetches ? atomic.width : 0);
  }
  void strided(std::byte *at, const std::byte *data, std::size_t block, Repeat repeat) {
    get(at, data ? 0 : block * repeat.count);
  }
  void notice(std::uint64_t) {}

  std::size_t read = 0;
};

struct Apply {
  // A fence may lie between any two records. On x86 this costs nothing.
  static void follow_earlier_records() { std::atomic_thread_fence(std::memory_order_acq_rel); }

  void put(std::byte *at, const std::byte *data, std::size_t size) {
    follow_earlier_records();
    node::copy(at, data, size);
  }
  void get(std::byte *at, std::size_t size) {
    follow_earlier_records();
    node::copy(read, at, size);
    read += size;
  }
  void atomic(std::byte *at, const Atomic &atomic, bool fetches) {
    // With a copy for the rare ones, the rest keep theirs in registers.
    if (is_extended(atomic.op)) [[unlikely]]
      node::apply_extended(Atomic(atomic), at, fetches ? read : nullptr);
    else
      node::apply(atomic, at, fetches ? read : nullptr);
    read += fetches ? atomic.width : 0;
  }
  void strided(std::byte *at, const std::byte *data, std::size_t block, Repeat repeat) {
    follow_earlier_records();
    const auto packed = static_cast<std::ptrdiff_t>(block);
    if (data)
      return node::copy_strided(at, data, {block, repeat.count, repeat.stride, packed});
    node::copy_strided(read, at, {block, repeat.count, packed, repeat.stride});
    read += block * repeat.count;
  }
  void notice(std::uint64_t id) { notices.push_back(id); }

  std::byte *read;
  std::vector<std::uint64_t> &notices;
};

} // namespace

std::optional<std::size_t> check_records(Bytes records, const SegmentRanges &segments) {
  Check check;
  return walk(records, segments, check) ? std::optional(check.read) : std::nullopt;
}

std::vector<std::uint64_t> apply_records(Bytes records, const SegmentRanges &segments,
                                         std::byte *read) {
  std::vector<std::uint64_t> notices;
  Apply apply{read, notices};
  walk(records, segments, apply);
  return notices;
}

} // namespace weft::fabric
