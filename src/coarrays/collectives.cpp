// The collective subroutines.
//
// None of them sets ERRMSG=. gfortran passes that variable's characters in place of its address,
// which also displaces the arguments after it. Every image gets the result, whatever RESULT_IMAGE=
// says.
#include "coarrays/errands.hpp"
#include "coarrays/operators.hpp"

namespace weft::coarrays {
namespace {

// A descriptor has no kind. `lengths` are the arguments that may hold a string's length.
int kind_of(const Descriptor &array, std::initializer_list<std::uintptr_t> lengths = {}) {
  const std::size_t size = array.element_size;
  if (array.type == Type::character) {
    const auto *length = std::ranges::find_if(
        lengths, [&](std::uintptr_t each) { return each == size || 4 * each == size; });
    return length != lengths.end() && *length != size ? 4 : 1;
  }
  return static_cast<int>(array.type == Type::complex ? size / 2 : size);
}

// On x86-64, REAL(10) has the size of REAL(16), and is taken for it. A REAL(10) of any usual
// magnitude shows itself by a leading mantissa bit and an exponent where the other has neither.
void refuse_extended_reals(Element element, Bytes values) {
  if (LDBL_MANT_DIG != 64 || element.kind != 16 ||
      (element.type != Type::real && element.type != Type::complex))
    return;
  const auto is_usual = [](std::uint16_t exponent) {
    return std::abs((exponent & 0x7fff) - 0x3fff) < 2000;
  };
  while (const auto words = take<std::array<std::uint16_t, 8>>(values))
    if ((*words)[3] & 0x8000 && is_usual((*words)[4]) && !is_usual((*words)[7]))
      throw Error("gfortran does not tell REAL(10) from REAL(16) here; use kind 8 or 16");
}

// gfortran broadcasts each array component of a structure by itself, with no STAT= and a descriptor
// on the stack whose span it has not set. Such an array has no gaps. It also passes components that
// are not allocated.
Section section_to_broadcast(const Descriptor &array, const int *stat) {
  if (!array.data)
    return Section::packed(nullptr, {array.type, 0, array.element_size}, 0);
  Descriptor copy = Descriptor::copy_of(array);
  const bool is_on_stack = offset_in(copy.bytes(), &array) < 8_MiB;
  if (array.rank == 1 && array.dimensions[0].lower == 1 && array.dimensions[0].stride == 1 &&
      is_on_stack && !stat)
    copy.span = array.element_size;
  return {copy, 0};
}

// `describe` is given the elements end to end, and returns the work to do on them.
void perform(Routine routine, const Section &argument, int *stat, auto describe) {
  const Status status(stat);
  Buffer scratch(argument.is_packed() ? 0 : argument.count() * argument.element.size);
  const MutableBytes data =
      scratch.empty() ? MutableBytes(argument.first, argument.count() * argument.element.size)
                      : scratch;
  if (!scratch.empty())
    argument.pack(data.data());

  // The standard does not ask for this, but programs often rely on a sum to deliver their writes.
  end_segment(routine);
  // Without the barrier, an image that only sends would not notice that another has stopped.
  shmem_team_t team = current_team->handle;
  const bool is_done =
      (!stat || images->barrier(routine, team)) && images->perform(routine, team, describe(data));
  if (status.expect(is_done) && !scratch.empty())
    argument.unpack(data.data());
}

void reduce_in_order(Routine routine, const Section &argument, int *stat, const Operator &combine) {
  perform(routine, argument, stat, [&](MutableBytes data) {
    refuse_extended_reals(argument.element, data);
    const auto combine_all = [&, size = data.size()](std::byte *left, const std::byte *right) {
      for (std::size_t at = 0; at < size; at += argument.element.size)
        combine(left + at, right + at);
    };
    return api::Subroutine{.data = data, .in_order = combine_all};
  });
}

void reduce(Routine routine, const Section &argument, int result_image, int *stat, ReduceOp op) {
  pe_or_own(result_image);
  if (argument.element.type == Type::character)
    return reduce_in_order(routine, argument, stat, text_extreme(argument.element, op));
  perform(routine, argument, stat, [&](MutableBytes data) {
    refuse_extended_reals(argument.element, data);
    return api::Subroutine{.data = data, .reduction = &numeric_reduction(argument.element, op)};
  });
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void _gfortran_caf_co_broadcast(const Descriptor *array, int source_image, int *stat) {
  constexpr Routine routine = "CO_BROADCAST";
  execute(routine, Activity::collective, [&] {
    pe_of(source_image);
    perform(routine, section_to_broadcast(*array, stat), stat, [&](MutableBytes data) {
      return api::Subroutine{data, source_image - 1};
    });
  });
}

void _gfortran_caf_co_sum(const Descriptor *array, int result_image, int *stat) {
  execute("CO_SUM", Activity::collective, [&] {
    reduce("CO_SUM", Section(*array, kind_of(*array)), result_image, stat, ReduceOp::sum);
  });
}

void _gfortran_caf_co_min(const Descriptor *array, int result_image, int *stat,
                          std::uintptr_t message, unsigned length, std::uintptr_t next) {
  execute("CO_MIN", Activity::collective, [&] {
    reduce("CO_MIN", Section(*array, kind_of(*array, {message, length, next})), result_image, stat,
           ReduceOp::min);
  });
}

void _gfortran_caf_co_max(const Descriptor *array, int result_image, int *stat,
                          std::uintptr_t message, unsigned length, std::uintptr_t next) {
  execute("CO_MAX", Activity::collective, [&] {
    reduce("CO_MAX", Section(*array, kind_of(*array, {message, length, next})), result_image, stat,
           ReduceOp::max);
  });
}

void _gfortran_caf_co_reduce(const Descriptor *array, void (*function)(), int flags,
                             int result_image, int *stat, std::uintptr_t message, unsigned length) {
  execute("CO_REDUCE", Activity::collective, [&] {
    pe_or_own(result_image);
    const Section argument(*array, kind_of(*array, {message, length}));
    reduce_in_order("CO_REDUCE", argument, stat,
                    programs_operator(argument.element, function, flags));
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
