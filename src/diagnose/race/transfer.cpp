#include "diagnose/race/transfer.hpp"

#include "base/text.hpp"
#include "runtime/runtime.hpp"

namespace weft::diagnose::race {
namespace {

using rma::Operation;

// The paths keep only an atomic's bits, but the routine's name has its type.
Number number_in(Routine routine) {
  // It has no destructor, since exit handlers may still call.
  thread_local constinit std::array<std::pair<Routine, Number>, 61> cache{};
  auto &[cached, number] = cache[reinterpret_cast<Address>(routine) % cache.size()];
  if (std::exchange(cached, routine) != routine) {
    const auto has = [name = lowercase(routine)](auto... words) {
      return (... || (name.find(words) != name.npos));
    };
    number = has("float", "double", "real")                          ? Number::floating
             : has("_uint", "_ulong", "_ushort", "_size_", "signal") ? Number::unsigned_integer
                                                                     : Number::signed_integer;
  }
  return number;
}

AtomicType type_of(const Operation &op, const weft_context &context) {
  const runtime::Team *team = runtime::running(op.routine).teams.find(op.routine, context.team);
  return {op.update.width,
          op.kind == Operation::Kind::put ? Number::unsigned_integer : number_in(op.routine),
          team && team->is_from_shared ? AtomicType::shared : AtomicType::world};
}

Access begin(Detector &detector, const weft_context &context, const Operation &op) {
  Access step = detector.step(op.routine, {.sort = op.writes() ? Step::write : Step::other,
                                           .target = context.members()[op.pe],
                                           .context = detector.threads.id_of(&context)});
  step.kind.is_deferred = op.completion == rma::Completion::deferred;
  return step;
}

} // namespace

Transfer::Transfer(Detector &detector, weft_context &context, const Operation &op)
    : Transfer(detector, context, op, begin(detector, context, op)) {}

Transfer::Transfer(Detector &detector, weft_context &context, const Operation &op, Access step)
    : detector_(detector), context_(context), step_(step) {
  const auto &[block, count, dest_stride, source_stride] = op.strides;
  const bool is_put = op.kind == Operation::Kind::put;
  const bool is_atomic = op.kind == Operation::Kind::atomic;
  // A value that is passed or returned lies in the library's own frame.
  if (const void *local = is_put ? op.source : op.dest;
      local && !op.is_by_value && !(is_atomic && !step.kind.is_deferred))
    detector.add_buffer(
        step, is_put ? Use::read : Use::write,
        {reinterpret_cast<Address>(local), block, count, is_put ? source_stride : dest_stride});

  Kind &kind = step.kind;
  kind.is_deferred |= !op.reads();
  kind.is_release = kind.writes = op.writes();
  kind.role = Role::remote;
  kind.is_word = op.bytes() <= sizeof(std::uint64_t) && (is_atomic || !op.has_word());
  if (!is_atomic && op.bytes() > 0)
    add(step, is_put ? op.dest : op.source,
        {0, block, count, is_put ? dest_stride : source_stride});

  if (op.notice) {
    kind.is_checked = false;
    kind.is_release = true;
    notes_.push_back({step, location_of(Detector::key_of_mail(
                                detector.paths.me, derive_tag(am::notice_tag, *op.notice)))});
  } else if (op.has_word()) {
    kind.role = Role::atomic;
    kind.type = type_of(op, context);
    const std::size_t before = notes_.size();
    add(step, op.word, {0, op.update.width});
    fetches_ = op.reads() && notes_.size() > before;
  }
}

// A constant has no location, and cannot race.
void Transfer::add(Access access, const void *address, Extent shape) {
  if (const auto location = detector_.paths.locate_on(access.kind.target, address))
    notes_.push_back({std::move(access), *location, shape.block, shape.count, shape.stride});
}

void Transfer::announce(Stage stage) const {
  for (Note note : notes_) {
    note.access.kind.is_checked &= stage != Stage::landing;
    note.access.kind.is_release &= stage != Stage::held;
    detector_.shadow.tell(note, &context_);
  }
}

void Transfer::finish() const {
  if (!fetches_)
    return;
  const Note &word = notes_.back();
  VectorClock clock;
  detector_.shadow.learn_releases(word.access.kind.target, word.location, word.block, clock);
  if (step_.kind.is_deferred)
    return detector_.threads.learn_at_quiet(step_.kind.context, clock);
  learn_effect(clock, word.access);
  detector_.threads.learn(detector_.caller_before_reading(), clock);
}

} // namespace weft::diagnose::race
