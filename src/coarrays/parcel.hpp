// The contents of an errand or of its result: short fields, and perhaps one long array.
//
// A long array is the parcel's *bulk*. It is not copied among the fields, but travels by rendezvous
// from where it lies. Each copy of it would need fresh pages, which cost far more than copying.
#pragma once

#include "coarrays/section.hpp"

#include <cstdlib>

namespace weft::coarrays {

// Memory from malloc, which compiled code can take over.
struct Free {
  void operator()(void *block) const { std::free(block); }
};
using Block = std::unique_ptr<std::byte, Free>;
Block allocate_block(std::size_t size);

struct Bulk {
  Bytes bytes = {};
  Block storage = {}; // Null if the bytes are the program's.
};

struct Parcel {
  Buffer fields;
  Bulk bulk;
};

// Each field is aligned for any type.
inline constexpr std::size_t field_alignment = alignof(std::max_align_t);

class Writer {
public:
  // With no `bulk`, everything is copied into the fields.
  explicit Writer(Buffer &fields, Bulk *bulk = nullptr) : fields_(fields), bulk_(bulk) {}

  void add(Bytes bytes) { std::ranges::copy(bytes, extend(bytes.size())); }
  // This must be the last field of an errand or a result. The elements must last until the parcel
  // has left, as they do if they lie in `storage`.
  void add_elements(const Section &elements, Block storage = {});

private:
  std::byte *extend(std::size_t size);

  Buffer &fields_;
  Bulk *bulk_;
};

class Reader {
public:
  explicit Reader(Bytes fields, Bulk *bulk = nullptr) : fields_(fields), bulk_(bulk) {}
  explicit Reader(Parcel &parcel) : Reader(parcel.fields, &parcel.bulk) {}

  bool is_done() const { return end_of_last_ == fields_.size(); }
  Bytes next();
  template <class T>
  const T &next() {
    return *reinterpret_cast<const T *>(next().data());
  }
  template <class T>
  std::span<const T> next_array() {
    const Bytes bytes = next();
    return {reinterpret_cast<const T *>(bytes.data()), bytes.size() / sizeof(T)};
  }
  // They lie end to end.
  Bytes next_elements();

  // For what next_elements() has returned. The result outlasts the parcel.
  Block keep(Bytes elements);

private:
  Bytes fields_;
  Bulk *bulk_;
  std::size_t end_of_last_ = 0;
};

} // namespace weft::coarrays
