#include "coarrays/section.hpp"

#include "base/error.hpp"
#include "node/copy.hpp"

namespace weft::coarrays {

Section::Section(const Descriptor &array, std::byte *first, int kind)
    : Section(first, {array.type, kind, array.element_size}) {
  for (int axis = 0; axis < array.rank; ++axis)
    add_axis(array.dimensions[axis].extent(), array.step(axis));
}

Section Section::packed(const std::byte *first, Element element, std::optional<std::size_t> count) {
  Section section(const_cast<std::byte *>(first), element);
  if (count)
    section.add_axis(*count, element.size);
  return section;
}

Section Section::packed(const std::byte *first, Element element,
                        std::span<const std::size_t> extents) {
  Section section(const_cast<std::byte *>(first), element);
  for (std::size_t stride = element.size; const std::size_t extent : extents)
    section.add_axis(extent, std::exchange(stride, stride * extent));
  return section;
}

void Section::add_axis(std::size_t count, std::ptrdiff_t stride) {
  axes_.at(rank_++) = {count, stride, -1};
}

void Section::add_axis(std::vector<std::ptrdiff_t> offsets) {
  axes_.at(rank_++) = {offsets.size(), 0, static_cast<int>(lists_.size())};
  lists_.push_back(std::move(offsets));
}

std::size_t Section::count() const {
  std::size_t count = 1;
  for (int axis = 0; axis < rank_; ++axis)
    count = saturating_product(count, axes_[axis].count);
  return count;
}

Bytes Section::hull() const {
  if (count() == 0)
    return {};
  std::ptrdiff_t lowest = 0, highest = 0;
  for (const Axis &axis : std::span(axes_.data(), rank_)) {
    if (axis.list >= 0) {
      lowest += std::ranges::min(lists_[axis.list]);
      highest += std::ranges::max(lists_[axis.list]);
    } else {
      (axis.stride < 0 ? lowest : highest) += offset_of(axis, axis.count - 1);
    }
  }
  return {first + lowest, highest - lowest + element.size};
}

Section::Runs Section::runs() const {
  Runs runs{element.size, 1, 0, 0};
  for (int &next = runs.first_outer_axis; next < rank_ && axes_[next].list < 0; ++next) {
    const auto [count, stride, list] = axes_[next];
    if (count == 1)
      continue;
    if (runs.blocks == 1 && std::cmp_equal(stride, runs.block)) {
      runs.block *= count;
    } else if (runs.blocks == 1) {
      runs.blocks = count;
      runs.stride = stride;
    } else if (stride == static_cast<std::ptrdiff_t>(runs.blocks) * runs.stride) {
      runs.blocks *= count;
    } else {
      break;
    }
  }
  return runs;
}

bool Section::is_packed() const {
  const Runs all = runs();
  return all.blocks == 1 && all.first_outer_axis == rank_;
}

void Section::pack(std::byte *dest) const {
  const Runs all = runs();
  const auto block = static_cast<std::ptrdiff_t>(all.block);
  for_each_run(all, [&](const std::byte *run, std::size_t done) {
    node::copy_strided(dest + done, run, {all.block, all.blocks, block, all.stride});
  });
}

void Section::unpack(const std::byte *source) const {
  const Runs all = runs();
  const auto block = static_cast<std::ptrdiff_t>(all.block);
  for_each_run(all, [&](std::byte *run, std::size_t done) {
    node::copy_strided(run, source + done, {all.block, all.blocks, all.stride, block});
  });
}

void check_conformance(const Section &dest, const Section &source) {
  if (source.rank() > 0 && source.count() != dest.count())
    throw Error("the left side has {} elements, but the right side has {}", dest.count(),
                source.count());
}

Bytes values_for(const Section &dest, const Section &source, Buffer &scratch, Bytes unsafe) {
  check_conformance(dest, source);
  Bytes values(source.first, source.count() * source.element.size);
  if (!source.is_packed() || overlap(values, unsafe)) {
    scratch.resize(values.size());
    source.pack(scratch.data());
    values = scratch;
  }
  if (source.element != dest.element) {
    Buffer converted(source.count() * dest.element.size);
    convert(converted.data(), dest.element, values.data(), source.element, source.count());
    values = scratch = std::move(converted);
  }
  if (source.count() != dest.count()) {
    Buffer repeated(dest.count() * values.size());
    node::copy_strided(repeated.data(), values.data(),
                       {values.size(), dest.count(), std::ssize(values), 0});
    values = scratch = std::move(repeated);
  }
  return values;
}

void assign(const Section &dest, const Section &source) {
  Buffer scratch;
  dest.unpack(values_for(dest, source, scratch, dest.hull()).data());
}

} // namespace weft::coarrays
