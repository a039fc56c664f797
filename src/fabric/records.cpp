#include "fabric/records.hpp"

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
[[gnu::always_inline]] inline bool walk(Bytes records, Targets &targets, auto &visit) {
  while (!records.empty()) {
    const auto target = take<Target>(records);
    const auto record = take<Record>(records);
    const SegmentRanges *segments = target && record ? targets.find(*target) : nullptr;
    if (!segments)
      return false;
    const auto kind = static_cast<Record::Kind>(record->kind);
    if (kind == Record::message) [[unlikely]] {
      if (record->offset >= topic_count || record->size > records.size())
        return false;
      visit.message(static_cast<Topic>(record->offset), records.first(record->size));
      records = records.subspan(record->size);
      continue;
    }

    const bool is_atomic = kind == Record::update || kind == Record::fetch;
    const MutableBytes segment = (*segments)[record->segment];
    const std::size_t offset = record->offset;
    const std::size_t size = is_atomic ? record->atomic().width : record->size;
    if (size == 0 || offset + size > segment.size()) // Neither has the bits to overflow.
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
  void message(Topic, Bytes) {}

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
  void message(Topic topic, Bytes bytes) const { on_message(topic, bytes); }

  std::byte *read;
  const std::function<void(Topic, Bytes)> &on_message;
};

} // namespace

Targets::Targets(const SegmentRanges &own, std::size_t pes_on_host, Mapper map)
    : map_(std::move(map)), ranges_(1 + std::min(pes_on_host, most_targets)),
      known_(ranges_.size()) {
  known_[0] = &(ranges_[0] = own);
}

const SegmentRanges *Targets::map(std::size_t index) {
  const std::lock_guard guard(mapping_);
  if (!known_[index])
    known_[index] = &(ranges_[index] = map_(index - 1));
  return known_[index];
}

std::optional<std::size_t> check_records(Bytes records, Targets &targets) {
  Check check;
  return walk(records, targets, check) ? std::optional(check.read) : std::nullopt;
}

void apply_records(Bytes records, Targets &targets, std::byte *read,
                   const std::function<void(Topic, Bytes)> &on_message) {
  Apply apply{read, on_message};
  walk(records, targets, apply);
}

} // namespace weft::fabric
