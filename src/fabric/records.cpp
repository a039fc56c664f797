#include "fabric/records.hpp"

#include "node/atomics.hpp"
#include "node/copy.hpp"

#include <utility>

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
  return (atomic.width == 4 || atomic.width == 8) &&
         static_cast<int>(atomic.op) < atomic_op_count && atomic.number <= Number::floating;
}

template <class T>
T read_at(const std::byte *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A record that has passed its checks.
struct Step {
  Record record;
  std::byte *address;
  const std::byte *follows; // Its data, operands or Repeat.
};

// Checks records one by one, and finds the memory that they name.
class Parser {
public:
  Parser(Bytes records, Targets &targets, std::size_t room_to_read)
      : rest_(records), targets_(targets), room_to_read_(room_to_read) {}

  bool is_done() const { return rest_.empty(); }
  Target last_target() const { return last_target_; }

  [[gnu::always_inline]] bool parse(Step &step) {
    constexpr std::size_t short_head_size = record_head_size - sizeof upper_half_;
    if (rest_.size() < short_head_size)
      return false;
    const auto target = read_at<std::uint16_t>(rest_.data());
    const auto lower_half = read_at<std::uint32_t>(rest_.data() + sizeof target);
    rest_ = rest_.subspan(short_head_size);
    if (!(target & continues_run)) {
      const auto upper_half = take<std::uint32_t>(rest_);
      if (!upper_half)
        return false;
      upper_half_ = *upper_half;
      sizes_.hold_for_run = false;
    }
    const auto record = bit_cast<Record>(std::uint64_t{upper_half_} << 32 | lower_half);
    const SegmentRanges *segments = targets_.find(last_target_ = Target(target & ~continues_run));
    if (!segments)
      return false;

    const MutableBytes segment = (*segments)[record.segment];
    step = {record, nullptr, rest_.data()};
    if (!sizes_.hold_for_run) [[unlikely]] {
      const auto sizes = measure(record, segment.size(), rest_);
      if (!sizes)
        return false;
      sizes_ = *sizes;
    }
    if (sizes_.follows > rest_.size() || sizes_.read > room_to_read_)
      return false;
    rest_ = rest_.subspan(sizes_.follows);
    room_to_read_ -= sizes_.read;
    if (record.kind == Record::message) [[unlikely]]
      return true;
    if (record.offset + sizes_.named > segment.size()) // Neither has the bits to overflow.
      return false;
    step.address = segment.data() + record.offset;
    return true;
  }

private:
  struct Sizes {
    std::size_t named; // Of the memory at the record's offset.
    std::size_t follows;
    std::size_t read;
    bool hold_for_run = true; // If not, each record must be measured.
  };

  static std::optional<Sizes> measure(Record record, std::size_t segment, Bytes rest) {
    const std::size_t size = record.size;
    if (record.kind == Record::message)
      return static_cast<std::size_t>(record.addressee()) <= most_targets
                 ? std::optional(Sizes{0, record.message_size(), 0, false})
                 : std::nullopt;
    if (size == 0)
      return std::nullopt;

    switch (record.kind) {
    case Record::put: return Sizes{size, size, 0};
    case Record::get: return Sizes{size, 0, size};
    case Record::update:
    case Record::fetch:
      if (const Atomic atomic = record.atomic(); is_known(atomic))
        return Sizes{atomic.width, operand_size(atomic.op),
                     record.kind == Record::fetch ? atomic.width : 0U};
      return std::nullopt;
    case Record::put_strided:
    case Record::get_strided:
      if (const auto repeat = take<Repeat>(rest);
          repeat && record.offset + size <= segment &&
          repeats_within(segment, record.offset, size, *repeat))
        return record.kind == Record::put_strided
                   ? Sizes{size, sizeof(Repeat) + size * repeat->count, 0, false}
                   : Sizes{size, sizeof(Repeat), size * repeat->count, false};
      return std::nullopt;
    default: return std::nullopt;
    }
  }

  Bytes rest_;
  Targets &targets_;
  std::size_t room_to_read_;
  Target last_target_ = Target::receiver;
  std::uint32_t upper_half_ = 0; // A put of nothing, so that no batch can begin within a run.
  Sizes sizes_{0, 0, 0, false};
};

void apply_strided(const Step &step, std::byte *&read) {
  const auto [stride, count] = read_at<Repeat>(step.follows);
  const std::size_t block = step.record.size;
  const auto packed = static_cast<std::ptrdiff_t>(block);
  if (step.record.kind == Record::put_strided)
    return node::copy_strided(step.address, step.follows + sizeof(Repeat),
                              {block, count, stride, packed});
  node::copy_strided(read, step.address, {block, count, packed, stride});
  read += block * count;
}

// Applies the first step, and those like it that follow, in one tight loop. Returns the next.
[[gnu::always_inline]] inline const Step *apply_run(const Step *next, const Step *end,
                                                    std::byte *&read, const OnMessage &on_message) {
  const Record first = next->record;
  const std::size_t size = first.size;
  const auto for_run = [&](auto apply) {
    do {
      // A fence may lie between any two records. On x86 this costs nothing.
      std::atomic_thread_fence(std::memory_order_acq_rel);
      apply(*next);
    } while (++next != end && next->record.is_like(first));
    return next;
  };

  switch (first.kind) {
  case Record::put:
    return for_run([&](const Step &step) { node::copy(step.address, step.follows, size); });
  case Record::get:
    return for_run([&](const Step &step) {
      node::copy(std::exchange(read, read + size), step.address, size);
    });
  case Record::update:
  case Record::fetch:
    return for_run([&, like = first.atomic()](const Step &step) {
      const Atomic atomic{like.op, like.width, read_at<std::uint64_t>(step.follows),
                          read_at<std::uint64_t>(step.follows + operand_size(like.op) - 8),
                          like.number};
      node::apply(atomic, step.address,
                  first.kind == Record::fetch ? std::exchange(read, read + like.width) : nullptr);
    });
  case Record::message:
    return for_run([&](const Step &step) {
      on_message(step.record.addressee(), {step.follows, step.record.message_size()});
    });
  default: return for_run([&](const Step &step) { apply_strided(step, read); });
  }
}

} // namespace

Targets::Targets(const SegmentRanges &own, std::size_t pes_on_host, Mapper map, Waker wake)
    : map_(std::move(map)), wake_(std::move(wake)),
      ranges_(1 + std::min(pes_on_host, most_targets)), known_(ranges_.size()) {
  known_[0] = &(ranges_[0] = own);
}

const SegmentRanges *Targets::map(std::size_t index) {
  const std::lock_guard guard(mapping_);
  if (!known_[index])
    known_[index] = &(ranges_[index] = map_(index - 1));
  return known_[index];
}

// Parsing runs a little ahead, so that the cache misses overlap. As atomics are applied, they would
// come one after another.
std::optional<std::size_t> apply_records(Bytes records, Targets &targets, MutableBytes read,
                                         const OnMessage &on_message) {
  std::array<Step, 64> steps;
  std::byte *next_read = read.data();
  Parser parser(records, targets, read.size());
  while (!parser.is_done()) {
    Step *end = steps.data();
    for (; end != steps.data() + steps.size() && !parser.is_done(); ++end) {
      if (!parser.parse(*end))
        return std::nullopt;
      __builtin_prefetch(end->address);
    }
    for (const Step *next = steps.data(); next != end;)
      next = apply_run(next, end, next_read, on_message);
  }
  targets.wake(parser.last_target());
  return next_read - read.data();
}

} // namespace weft::fabric
