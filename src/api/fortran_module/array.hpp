// An array argument of the Fortran module. Counts and strides refer to its elements in array
// element order, wherever those lie in memory.
//
// It comes with gfortran's own descriptor. The standard's descriptor for BIND(C) is not safe:
// gfortran 12 to 16 compute its strides from `span`, which they may leave unset. Here strides need
// no `span`: if it would differ from the element's size, gfortran passes a copy.
#pragma once

#include "api/gfortran.hpp"
#include "base/error.hpp"
#include "base/types.hpp"

#include <vector>

namespace weft::api::fortran {

using gfortran::Descriptor;

// `count` blocks of `block` bytes, whose starts are `stride` bytes apart.
struct Blocks {
  std::size_t block;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;

  std::size_t total() const { return saturating_product(block, count); }
  // From the start of the first to the end of the last. It is SIZE_MAX if they go backwards.
  std::size_t extent() const;
};

class Array {
public:
  // An argument that was left out.
  Array() = default;
  Array(Routine routine, const char *name, const Descriptor *descriptor)
      : Array(routine, name, descriptor, descriptor ? descriptor->element_size : 0) {}
  // The length of strings is a hidden argument. gfortran does not always put it in the descriptor.
  Array(Routine routine, const char *name, const Descriptor *descriptor, std::size_t element_size);

  bool is_present() const { return descriptor_; }
  bool is_contiguous() const { return first_gap_ == descriptor_->rank; }
  std::byte *start() const { return descriptor_->data; }
  std::size_t element_size() const { return element_size_; }
  std::size_t size() const { return elements_; }

  // Fails if the blocks are known to leave the array. A scalar may be the first element of a
  // sequence, so nothing is known of it, or of an assumed-size array.
  void check_holds(Blocks blocks) const;

  std::byte *address_of(std::size_t offset) const;

  // Cuts the blocks into pieces that are evenly spaced in memory, and calls `visit` with each
  // piece's address, its Blocks, and the number of bytes in the pieces before it.
  void for_each_piece(Blocks blocks, auto visit) const {
    if (blocks.total() == 0)
      return;
    if (is_contiguous())
      return visit(start(), blocks, std::size_t{0});
    if (blocks.stride == static_cast<std::ptrdiff_t>(blocks.block))
      blocks = {blocks.total()};
    for (std::size_t index = 0; index < blocks.count; ++index)
      for (std::size_t done = 0; done < blocks.block;) {
        const std::size_t offset = index * blocks.stride + done;
        const Blocks piece = piece_at(offset, blocks.block - done);
        visit(address_of(offset), piece, index * blocks.block + done);
        done += piece.total();
      }
  }

private:
  std::ptrdiff_t stride_of(int dimension) const {
    return descriptor_->dimensions[dimension].stride * static_cast<std::ptrdiff_t>(element_size());
  }
  Blocks piece_at(std::size_t offset, std::size_t most) const;

  Routine routine_ = nullptr;
  const char *name_ = nullptr;
  const Descriptor *descriptor_ = nullptr;
  std::size_t element_size_ = 0;
  std::size_t elements_ = 0;
  bool is_bounded_ = false;
  int first_gap_ = 0;   // The dimensions before this one are contiguous,
  std::size_t run_ = 0; // and together have this many bytes.
};

// Some blocks of an array, end to end. They are copied only if they do not lie that way already.
class Packed {
public:
  enum class Contents { needed, overwritten };

  Packed(const Array &array, Blocks blocks, Contents contents = Contents::needed);

  template <class T = std::byte>
  T *data() {
    return reinterpret_cast<T *>(copy_.empty() ? array_.start() : copy_.data());
  }
  void write_back() const;

private:
  Array array_;
  Blocks blocks_;
  std::vector<std::byte> copy_;
};

// The compiler has compared the types, but not the lengths of strings.
inline std::size_t common_length(Routine routine, std::size_t dest, std::size_t source) {
  if (dest != source) [[unlikely]]
    fail(routine, "dest has strings of length {} and source of length {}, but they must be equal",
         dest, source);
  return dest;
}

} // namespace weft::api::fortran
