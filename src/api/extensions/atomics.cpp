#include "api/extensions/atomics.hpp"

#include "api/extensions/messages.hpp"

namespace weft::api {

Atomic accumulation(Routine routine, int operation, Atomic element) {
  const bool is_floating = element.number == Number::floating;
  using Op = AtomicOp;
  constexpr Op by_constant[] = {Op::swap,        Op::add,        Op::product,    Op::min,
                                Op::max,         Op::bit_and,    Op::bit_or,     Op::bit_xor,
                                Op::logical_and, Op::logical_or, Op::logical_xor};
  static_assert(std::size(by_constant) == SHMEMX_OP_LXOR + 1);
  if (operation < 0 || operation > SHMEMX_OP_LXOR)
    fail(routine, "op is {}, which is not one of the SHMEMX_OP_ constants", operation);
  if (is_floating && operation >= SHMEMX_OP_AND)
    fail(routine, "op is bitwise or logical, and so needs an integer type");
  element.op = is_floating && operation == SHMEMX_OP_SUM ? Op::float_add : by_constant[operation];
  if (!is_extended(element.op))
    element.number = Number::unsigned_integer;
  return element;
}

void extended_atomic(Routine routine, shmem_ctx_t ctx, void *word, const Atomic &atomic,
                     void *fetched, int pe, Completion completion) {
  if (completion == Completion::deferred)
    rma::check_not_null(routine, "fetch", fetched);
  if (std::byte *mapped =
          context(ctx).atomic_shortcut(runtime::global.segments, word, atomic.width, pe))
    node::apply(atomic, mapped, fetched);
  else
    perform(ctx, Operation::atomic(routine, word, atomic, fetched, pe, completion));
  if (fetched) {
    diagnose::note_poll(routine, word, atomic.width, pe);
    count_possible_poll();
  }
}

AtomicOp swap_under(Routine routine, int comparison) {
  static_assert(SHMEM_CMP_LE - SHMEM_CMP_EQ ==
                static_cast<int>(AtomicOp::swap_if_le) - static_cast<int>(AtomicOp::swap_if_eq));
  if (comparison < SHMEM_CMP_EQ || comparison > SHMEM_CMP_LE)
    fail(routine, "cmp is {}, which is not one of the SHMEM_CMP_ constants", comparison);
  return static_cast<AtomicOp>(static_cast<int>(AtomicOp::swap_if_eq) + comparison - SHMEM_CMP_EQ);
}

void accumulate(Routine routine, shmem_ctx_t ctx, std::optional<void *> fetched, void *dest,
                const void *source, std::size_t count, Atomic element, int pe) {
  // The arguments are those of a put, and are checked as one before any element changes.
  const Operation whole =
      Operation::put(routine, dest, source, saturating_product(count, element.width), pe);
  if (is_checked())
    program::passes(context(ctx), whole);
  context(ctx).path_of(whole);
  std::byte *earlier =
      fetched ? private_buffer(routine, "fetch", *fetched, whole.bytes()).data() : nullptr;

  note_buffer(routine, Use::read, {static_cast<const std::byte *>(source), whole.bytes()});

  for (std::size_t offset = 0; offset < whole.bytes(); offset += element.width) {
    const auto *value = static_cast<const std::byte *>(source) + offset;
    Bytes rest(value, element.width);
    element.operand = element.width == 4 ? *take<std::uint32_t>(rest) : *take<std::uint64_t>(rest);
    extended_atomic(routine, ctx, static_cast<std::byte *>(dest) + offset, element,
                    earlier ? earlier + offset : nullptr, pe,
                    earlier ? Completion::deferred : Completion::blocking);
  }
  if (earlier)
    context(ctx).quiet(routine, {&pe, 1});
}

} // namespace weft::api
