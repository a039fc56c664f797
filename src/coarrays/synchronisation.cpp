// SYNC ALL, SYNC IMAGES, SYNC MEMORY, events and atomic subroutines.
#include "coarrays/coarray.hpp"
#include "coarrays/compiler.hpp"
#include "coarrays/errands.hpp"
#include "coarrays/words.hpp"

namespace weft::coarrays {
namespace {

// Before version 16, gfortran passes the SYNC statements the address of a pointer to ERRMSG=.
Status status_of_sync(int *stat, void *message, std::size_t length) {
  if (!message || gfortran_version() == 0)
    return Status(stat);
  return Status(stat,
                gfortran_version() >= 16 ? static_cast<char *>(message)
                                         : *static_cast<char **>(message),
                length);
}

// A pair's signals arrive in order, so the nth that each sends meets the nth wait of the other.
bool sync_with(Routine routine, std::span<const WorldPe> pes) {
  constexpr std::uint64_t tag = derive_tag(TagRoot::initial_team_of_images, 0);
  end_segment(routine);
  for (const WorldPe pe : pes)
    if (pe != images->me)
      images->signal(routine, pe, tag, Awaiting::this_sender);
  bool have_all_come = true;
  for (const WorldPe pe : pes)
    if (pe != images->me)
      have_all_come &= images->await_signal(routine, pe, tag, "to synchronise with it").has_value();
  return have_all_come;
}

std::optional<int> repeated_in(std::span<const int> indices) {
  std::vector<int> sorted(indices.begin(), indices.end());
  std::ranges::sort(sorted);
  const auto twice = std::ranges::adjacent_find(sorted);
  return twice == sorted.end() ? std::nullopt : std::optional(*twice);
}

// gfortran's atomic variables, integer or logical, all have four bytes.
AtomicWord value_at(const void *address) { return *static_cast<const AtomicWord *>(address); }

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void _gfortran_caf_sync_all(int *stat, void *message, std::size_t length) {
  constexpr Routine routine = "SYNC ALL";
  execute(routine, Activity::collective, [&] {
    note_bounds_of_new_coarrays();
    status_of_sync(stat, message, length).expect(synchronise(routine, *current_team));
  });
}

// A negative count stands for *.
void _gfortran_caf_sync_images(int count, const int *indices, int *stat, void *message,
                               std::size_t length) {
  constexpr Routine routine = "SYNC IMAGES";
  execute(routine, Activity::wait, [&] {
    const Status status = status_of_sync(stat, message, length);
    const std::span listed(indices, std::max(count, 0));
    if (const auto image = repeated_in(listed))
      return status.report(Stat::repeated_image, fmt::format("image {} is listed twice", *image));
    std::vector<WorldPe> pes(listed.size());
    std::ranges::transform(listed, pes.begin(), [](int index) { return pe_of(index); });
    status.expect(sync_with(routine, count < 0 ? current_team->pes : pes));
  });
}

void _gfortran_caf_sync_memory(int *stat, void *, std::size_t) {
  constexpr Routine routine = "SYNC MEMORY";
  execute(routine, Activity::ordering, [&] {
    const Status status(stat);
    end_segment(routine);
  });
}

void _gfortran_caf_event_post(void *token, std::size_t index, int image, int *stat, char *,
                              std::size_t) {
  constexpr Routine routine = "EVENT POST";
  execute(routine, Activity::transfer, [&] {
    const Status status(stat);
    end_segment(routine);
    images->update(routine, word_of_element(token, index), AtomicOp::add, 1, pe_or_own(image));
  });
}

void _gfortran_caf_event_wait(void *token, std::size_t index, int until_count, int *stat, char *,
                              std::size_t) {
  constexpr Routine routine = "EVENT WAIT";
  execute(routine, Activity::wait, [&] {
    const Status status(stat);
    AtomicWord *count = word_of_element(token, index);
    const AtomicWord wanted = std::max(until_count, 1);
    errands::complete(routine);
    images->await_count(routine, count, wanted);
    images->fetch(routine, count, AtomicOp::add, -wanted, images->me);
  });
}

void _gfortran_caf_event_query(void *token, std::size_t index, int image, int *count, int *stat) {
  constexpr Routine routine = "EVENT_QUERY";
  execute(routine, Activity::transfer, [&] {
    const Status status(stat);
    *count =
        images->fetch(routine, word_of_element(token, index), AtomicOp::fetch, 0, pe_or_own(image));
  });
}

void _gfortran_caf_atomic_define(void *token, std::size_t offset, int image, const void *value,
                                 int *stat, int, int) {
  constexpr Routine routine = "ATOMIC_DEFINE";
  execute(routine, Activity::transfer, [&] {
    const Status status(stat);
    errands::complete(routine);
    images->update(routine, word_at(token, offset), AtomicOp::swap, value_at(value),
                   pe_or_own(image));
  });
}

void _gfortran_caf_atomic_ref(void *token, std::size_t offset, int image, AtomicWord *value,
                              int *stat, int, int) {
  constexpr Routine routine = "ATOMIC_REF";
  execute(routine, Activity::transfer, [&] {
    const Status status(stat);
    errands::complete(routine);
    *value = images->fetch(routine, word_at(token, offset), AtomicOp::fetch, 0, pe_or_own(image));
  });
}

void _gfortran_caf_atomic_cas(void *token, std::size_t offset, int image, AtomicWord *old,
                              const void *expected, const void *value, int *stat, int, int) {
  constexpr Routine routine = "ATOMIC_CAS";
  execute(routine, Activity::transfer, [&] {
    const Status status(stat);
    errands::complete(routine);
    *old = images->fetch(routine, word_at(token, offset), AtomicOp::compare_swap, value_at(value),
                         pe_or_own(image), value_at(expected));
  });
}

void _gfortran_caf_atomic_op(int code, void *token, std::size_t offset, int image,
                             const void *value, AtomicWord *old, int *stat, int, int) {
  struct Subroutines {
    AtomicOp op;
    Routine plain;
    Routine fetching;
  };
  static constexpr Subroutines by_code[] = {{AtomicOp::add, "ATOMIC_ADD", "ATOMIC_FETCH_ADD"},
                                            {AtomicOp::bit_and, "ATOMIC_AND", "ATOMIC_FETCH_AND"},
                                            {AtomicOp::bit_or, "ATOMIC_OR", "ATOMIC_FETCH_OR"},
                                            {AtomicOp::bit_xor, "ATOMIC_XOR", "ATOMIC_FETCH_XOR"}};
  const Subroutines &named = by_code[code - 1];
  const Routine routine = old ? named.fetching : named.plain;
  execute(routine, Activity::transfer, [&] {
    const Status status(stat);
    AtomicWord *word = word_at(token, offset);
    errands::complete(routine);
    if (old)
      *old = images->fetch(routine, word, named.op, value_at(value), pe_or_own(image));
    else
      images->update(routine, word, named.op, value_at(value), pe_or_own(image));
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
