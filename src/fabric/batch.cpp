#include "fabric/batch.hpp"

#include "node/atomics.hpp"
#include "node/copy.hpp"

namespace weft::fabric {
namespace {

// A record with what follows it, and the address that it names.
struct Step {
  Record record;
  std::byte *address = nullptr;
  std::size_t bytes = 0; // Written or read, in all.
  Repeat repeat{0, 1};
  const std::byte *data = nullptr;

  bool is_atomic() const { return record.kind >= Record::update; }
  bool is_strided() const {
    return record.kind == Record::put_strided || record.kind == Record::get_strided;
  }
  bool reads() const {
    return record.kind == Record::get || record.kind == Record::get_strided ||
           record.kind == Record::fetch;
  }
};

bool lies_within(std::size_t size, std::size_t offset, std::size_t block, Repeat repeat) {
  if (offset > size || block > size - offset)
    return false;
  if (repeat.count == 1) [[likely]]
    return true;
  const auto stride = static_cast<std::uint64_t>(repeat.stride);
  return repeat.stride < 0 ? saturating_product(-stride, repeat.count - 1) <= offset
                           : saturating_product(stride, repeat.count - 1) <= size - offset - block;
}

// Removes the first record, unless it is malformed.
[[gnu::always_inline]] inline std::optional<Step> next_step(Bytes &records,
                                                            const SegmentRanges &segments) {
  const auto record = take<Record>(records);
  if (!record || record->kind > Record::fetch)
    return std::nullopt;
  Step step{*record};
  if (step.is_strided())
    step.repeat = take<Repeat>(records).value_or(Repeat{});

  const Atomic atomic = record->atomic();
  const std::size_t block = step.is_atomic() ? atomic.width : record->size;
  if (step.is_atomic() &&
      ((block != 4 && block != 8) || static_cast<int>(atomic.op) >= atomic_op_count))
    return std::nullopt;
  step.bytes = saturating_product(block, step.repeat.count);

  const MutableBytes segment = segments[record->segment];
  const std::size_t follows = step.is_atomic() ? operand_size(atomic.op)
                              : step.reads()   ? 0
                                               : step.bytes;
  if (step.bytes == 0 || step.bytes > UINT32_MAX || follows > records.size() ||
      !lies_within(segment.size(), record->offset, block, step.repeat))
    return std::nullopt;
  step.address = segment.data() + record->offset;
  step.data = records.data();
  records = records.subspan(follows);
  return step;
}

void apply_atomic(const Step &step, std::byte *fetched) {
  Atomic atomic = step.record.atomic();
  std::memcpy(&atomic.operand, step.data, 8);
  if (atomic.op == AtomicOp::compare_swap)
    std::memcpy(&atomic.expected, step.data + 8, 8);
  node::apply(atomic, step.address, fetched);
}

} // namespace

std::optional<std::size_t> check_records(Bytes records, const SegmentRanges &segments) {
  std::size_t read = 0;
  while (!records.empty()) {
    const auto step = next_step(records, segments);
    if (!step)
      return std::nullopt;
    // The misses overlap here. As the atomics are applied, they would come one after another.
    __builtin_prefetch(step->address);
    read += step->reads() ? step->bytes : 0;
  }
  return read;
}

void apply_records(Bytes records, const SegmentRanges &segments, std::byte *read) {
  while (const auto step = next_step(records, segments)) {
    const std::size_t size = step->record.size;
    const auto packed = static_cast<std::ptrdiff_t>(size);
    const auto [stride, count] = step->repeat;
    switch (step->record.kind) {
    case Record::put: node::copy(step->address, step->data, size); break;
    case Record::get: node::copy(read, step->address, size); break;
    case Record::put_strided:
      node::copy_strided(step->address, step->data, {size, count, stride, packed});
      break;
    case Record::get_strided:
      node::copy_strided(read, step->address, {size, count, packed, stride});
      break;
    default: apply_atomic(*step, step->reads() ? read : nullptr);
    }
    read += step->reads() ? step->bytes : 0;
    // A fence may lie between any two records. On x86 this costs nothing.
    std::atomic_thread_fence(std::memory_order_acq_rel);
  }
}

} // namespace weft::fabric
