#include "coarrays/transfers.hpp"

namespace weft::coarrays {
namespace {

// If one strided put or get can do the whole assignment, this describes it.
std::optional<Strides> as_one_transfer(const Section &dest, const Section &source) {
  const Section::Runs to = dest.runs(), from = source.runs();
  if (dest.element != source.element || to.block != from.block || to.blocks != from.blocks ||
      to.first_outer_axis < dest.rank() || from.first_outer_axis < source.rank())
    return std::nullopt;
  return Strides{to.block, to.blocks, to.stride, from.stride};
}

void get_packed(std::byte *dest, const Coindexed &source) {
  constexpr Routine routine = coindexed_reference;
  const Section &section = source.section;
  const Section::Runs runs = section.runs();
  const Strides strides{runs.block, runs.blocks, static_cast<std::ptrdiff_t>(runs.block),
                        runs.stride};
  if (runs.first_outer_axis == section.rank() || images->mapping_of(section.first, source.pe))
    return section.for_each_run(runs, [&](const std::byte *run, std::size_t done) {
      images->get(routine, dest + done, run, strides, source.pe, rma::Completion::blocking);
    });

  // A strided get blocks, so one for each run would cost a round trip each.
  section.for_each_run(runs, [&](const std::byte *run, std::size_t done) {
    for (std::ptrdiff_t block = 0; std::cmp_less(block, runs.blocks); ++block)
      images->get(routine, dest + done + block * runs.block, run + block * runs.stride,
                  {runs.block, 1, 0, 0}, source.pe, rma::Completion::deferred);
  });
  images->complete(routine);
}

} // namespace

void put(const Coindexed &dest, const Section &source) {
  const Section &section = dest.section;
  if (source.count() == 0)
    return;
  const Bytes hull = section.hull();
  dest.coarray.check_bounds(hull);
  errands::complete(coindexed_assignment);
  const Bytes unsafe = dest.pe == images->me ? hull : Bytes();
  if (const auto strides = as_one_transfer(section, source);
      strides && !overlap(source.hull(), unsafe)) {
    images->put(coindexed_assignment, section.first, source.first, *strides, dest.pe);
    return finish_puts();
  }

  Buffer scratch;
  const Bytes values = values_for(section, source, scratch, unsafe);
  const Section::Runs runs = section.runs();
  const Strides strides{runs.block, runs.blocks, runs.stride,
                        static_cast<std::ptrdiff_t>(runs.block)};
  section.for_each_run(runs, [&](std::byte *run, std::size_t done) {
    images->put(coindexed_assignment, run, &values[done], strides, dest.pe);
  });
  finish_puts();
}

void get(const Section &dest, const Coindexed &source) {
  const Section &section = source.section;
  if (dest.count() == 0)
    return;
  const Bytes hull = section.hull();
  source.coarray.check_bounds(hull);
  check_conformance(dest, section);

  errands::complete(coindexed_reference);
  const bool may_overlap = source.pe == images->me && overlap(dest.hull(), hull);
  if (const auto strides = as_one_transfer(dest, section); strides && !may_overlap)
    return images->get(coindexed_reference, dest.first, section.first, *strides, source.pe,
                       rma::Completion::blocking);
  if (dest.element == section.element && dest.count() == section.count() && dest.is_packed() &&
      !may_overlap)
    return get_packed(dest.first, source);
  Buffer values(section.count() * section.element.size);
  get_packed(values.data(), source);
  assign(dest, Section::packed(values.data(), section.element, section.array_count()));
}

// gfortran also describes a local side in this way, if that is a coarray.
void copy_between_images(const Coindexed &dest, const Coindexed &source) {
  const Section &from = source.section;
  if (dest.section.count() == 0)
    return;
  source.coarray.check_bounds(from.hull());
  if (source.pe == images->me && !images->is_checked)
    return put(dest, from);
  if (dest.pe == images->me && !images->is_checked) {
    dest.coarray.check_bounds(dest.section.hull());
    return get(dest.section, source);
  }
  const auto values = uninitialised_bytes(from.count() * from.element.size);
  const Section local = Section::packed(values.get(), from.element, from.array_count());
  get(local, source);
  put(dest, local);
}

} // namespace weft::coarrays
