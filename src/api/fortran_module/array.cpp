#include "api/fortran_module/array.hpp"

#include "node/copy.hpp"

namespace weft::api::fortran {

std::size_t Blocks::extent() const {
  if (total() == 0 || count == 1)
    return total();
  const std::size_t last = stride < 0 ? SIZE_MAX : saturating_product(stride, count - 1);
  return last > SIZE_MAX - block ? SIZE_MAX : last + block;
}

Array::Array(Routine routine, const char *name, const Descriptor *descriptor,
             std::size_t element_size)
    : routine_(routine), name_(name), descriptor_(descriptor), element_size_(element_size) {
  if (!descriptor)
    return;
  const int rank = descriptor->rank;
  // Later versions describe such a string in the same way, but pass all of it, and set the span.
  if (rank == 0 && descriptor->element_size == 1 && element_size > 1 && descriptor->span != 1)
    fail(routine, "gfortran 11 passes only the first character of {}; assign it to a variable",
         name);
  elements_ = 1;
  first_gap_ = rank;
  run_ = element_size;
  for (int index = 0; index < rank; ++index) {
    const std::size_t extent = descriptor->dimensions[index].extent();
    elements_ *= extent;
    if (index > first_gap_)
      continue;
    if (extent <= 1 || stride_of(index) == static_cast<std::ptrdiff_t>(run_))
      run_ *= extent;
    else
      first_gap_ = index;
  }
  // A contiguous array whose subscripts really end at -1 looks the same, and goes unchecked.
  const bool is_assumed_size =
      rank > 0 && is_contiguous() && descriptor->dimensions[rank - 1].upper == -1;
  is_bounded_ = rank > 0 && !is_assumed_size;
  if (elements_ == 0)
    first_gap_ = rank;
}

void Array::check_holds(Blocks blocks) const {
  const std::size_t needed = blocks.extent();
  if (needed == 0)
    return;
  if (!start()) [[unlikely]]
    fail(routine_, "{} is not allocated or associated", name_);
  if (!is_bounded_ || needed <= elements_ * element_size()) [[likely]]
    return;
  if (blocks.stride < 0)
    fail(routine_, "a negative stride leaves {}; pass the element at which to begin", name_);
  fail(routine_, "the call needs {} elements of {}, which has only {}",
       (needed - 1) / std::max<std::size_t>(element_size(), 1) + 1, name_, elements_);
}

std::byte *Array::address_of(std::size_t offset) const {
  if (is_contiguous())
    return start() + offset;
  std::byte *address = start() + offset % run_;
  std::size_t runs = offset / run_;
  for (int index = first_gap_; index < descriptor_->rank; ++index) {
    const std::size_t extent = descriptor_->dimensions[index].extent();
    address += static_cast<std::ptrdiff_t>(runs % extent) * stride_of(index);
    runs /= extent;
  }
  return address;
}

// A part of one run, or whole runs up to the end of the first dimension that has gaps.
Blocks Array::piece_at(std::size_t offset, std::size_t most) const {
  const std::size_t skipped = offset % run_;
  if (skipped > 0 || most < run_)
    return {std::min(run_ - skipped, most)};
  const std::size_t extent = descriptor_->dimensions[first_gap_].extent();
  return {run_, std::min(most / run_, extent - offset / run_ % extent), stride_of(first_gap_)};
}

Packed::Packed(const Array &array, Blocks blocks, Contents contents)
    : array_(array), blocks_(blocks) {
  array.check_holds(blocks);
  if (array.is_contiguous() &&
      (blocks.count == 1 || blocks.stride == static_cast<std::ptrdiff_t>(blocks.block)))
    return;
  copy_.resize(blocks.total());
  if (contents == Contents::needed)
    array.for_each_piece(blocks, [&](const std::byte *address, Blocks piece, std::size_t done) {
      const auto packed = static_cast<std::ptrdiff_t>(piece.block);
      node::copy_strided(&copy_[done], address, {piece.block, piece.count, packed, piece.stride});
    });
}

void Packed::write_back() const {
  if (!copy_.empty())
    array_.for_each_piece(blocks_, [&](std::byte *address, Blocks piece, std::size_t done) {
      const auto packed = static_cast<std::ptrdiff_t>(piece.block);
      node::copy_strided(address, &copy_[done], {piece.block, piece.count, piece.stride, packed});
    });
}

} // namespace weft::api::fortran
