#include "coarrays/parcel.hpp"

namespace weft::coarrays {
namespace {

// Below this, the round trip of a rendezvous costs more than the copies that it saves.
constexpr std::size_t least_bulk = 32_KiB;

// A field's size lies just before its bytes.
std::size_t start_of_field_after(std::size_t end) {
  return round_up(end + sizeof(std::size_t), field_alignment);
}

} // namespace

Block allocate_block(std::size_t size) {
  Block block(static_cast<std::byte *>(std::malloc(std::max(size, 1UL))));
  if (!block)
    throw std::bad_alloc();
  return block;
}

std::byte *Writer::extend(std::size_t size) {
  const std::size_t start = start_of_field_after(fields_.size());
  fields_.resize(start + size);
  std::memcpy(&fields_[start - sizeof size], &size, sizeof size);
  return fields_.data() + start;
}

void Writer::add_elements(const Section &elements, Block storage) {
  const std::size_t size = elements.count() * elements.element.size;
  if (!bulk_ || size < least_bulk)
    return elements.pack(extend(size));
  extend(0);
  if (elements.is_packed()) {
    *bulk_ = {{elements.first, size}, std::move(storage)};
    return;
  }
  Block packed = allocate_block(size);
  elements.pack(packed.get());
  *bulk_ = {{packed.get(), size}, std::move(packed)};
}

Bytes Reader::next() {
  const std::size_t start = start_of_field_after(end_of_last_);
  std::size_t size = 0;
  std::memcpy(&size, &fields_[start - sizeof size], sizeof size);
  end_of_last_ = start + size;
  return fields_.subspan(start, size);
}

// An errand with a bulk is the last of its batch.
Bytes Reader::next_elements() {
  const Bytes field = next();
  return is_done() && bulk_ && !bulk_->bytes.empty() ? bulk_->bytes : field;
}

Block Reader::keep(Bytes elements) {
  if (bulk_ && bulk_->storage)
    return std::move(bulk_->storage);
  Block copy = allocate_block(elements.size());
  std::ranges::copy(elements, copy.get());
  return copy;
}

} // namespace weft::coarrays
