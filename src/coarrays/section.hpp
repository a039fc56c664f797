// An array section or a scalar: where its elements lie, in array element order. A section of
// another image's coarray has the addresses of this image's copy.
#pragma once

#include "am/message.hpp"
#include "coarrays/element.hpp"

#include <vector>

namespace weft::coarrays {

using Buffer = am::Packet;

class Section {
public:
  Section(std::byte *first, Element element) : first(first), element(element) {}
  Section(const Descriptor &array, int kind) : Section(array, array.data, kind) {}
  Section(const Descriptor &array, std::byte *first, int kind);
  // Elements that lie end to end. With no `count`, a scalar.
  static Section packed(const std::byte *first, Element element, std::optional<std::size_t> count);
  static Section packed(const std::byte *first, Element element,
                        std::span<const std::size_t> extents);

  // Strides and offsets are in bytes.
  void add_axis(std::size_t count, std::ptrdiff_t stride);
  void add_axis(std::vector<std::ptrdiff_t> offsets);

  int rank() const { return rank_; }
  std::size_t extent(int axis) const { return axes_[axis].count; }
  std::size_t count() const;
  // Nothing for a scalar.
  std::optional<std::size_t> array_count() const {
    return rank_ > 0 ? std::optional(count()) : std::nullopt;
  }
  // From its lowest byte to its highest.
  Bytes hull() const;

  // A run is blocks of one size at one stride, which is what a strided put or get moves.
  struct Runs {
    std::size_t block;
    std::size_t blocks;
    std::ptrdiff_t stride;
    int first_outer_axis; // Each element along this axis and the later ones has its own run.
  };
  Runs runs() const;
  bool is_packed() const;

  // Gives `visit` the start of each run, and how many bytes the earlier runs hold.
  void for_each_run(const Runs &runs, auto visit) const {
    std::array<std::size_t, most_dimensions> position{};
    const std::size_t total = count() * element.size;
    for (std::size_t done = 0; done < total; done += runs.block * runs.blocks) {
      std::ptrdiff_t offset = 0;
      for (int axis = runs.first_outer_axis; axis < rank_; ++axis)
        offset += offset_of(axes_[axis], position[axis]);
      visit(first + offset, done);
      for (int axis = runs.first_outer_axis; axis < rank_ && ++position[axis] == axes_[axis].count;
           ++axis)
        position[axis] = 0;
    }
  }

  // These copy all the elements to or from where they lie end to end.
  void pack(std::byte *dest) const;
  void unpack(const std::byte *source) const;

  std::byte *first; // Where the offsets along all axes are zero.
  Element element;

private:
  struct Axis {
    std::size_t count;
    std::ptrdiff_t stride;
    int list; // For a vector subscript, its index in `lists_`. Otherwise -1.
  };

  std::ptrdiff_t offset_of(const Axis &axis, std::size_t index) const {
    return axis.list < 0 ? static_cast<std::ptrdiff_t>(index) * axis.stride
                         : lists_[axis.list][index];
  }

  int rank_ = 0;
  std::array<Axis, most_dimensions> axes_;
  std::vector<std::vector<std::ptrdiff_t>> lists_;
};

// Throws unless `source` is a scalar, or has as many elements as `dest`.
void check_conformance(const Section &dest, const Section &source);

// The bytes that `dest = source` would store, end to end. They lie in `scratch`, or in the source
// if that does not overlap `unsafe`.
Bytes values_for(const Section &dest, const Section &source, Buffer &scratch, Bytes unsafe = {});

// Intrinsic assignment in this image's memory. The two may overlap.
void assign(const Section &dest, const Section &source);

} // namespace weft::coarrays
