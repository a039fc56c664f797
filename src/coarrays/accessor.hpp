// From version 15, gfortran compiles each coindexed designator into a function, its accessor. The
// library must run that function on the right image's data. It learns nothing else of the
// subscripts.
#pragma once

#include "coarrays/coarray.hpp"
#include "coarrays/errands.hpp"

namespace weft::coarrays {

// The other side of an assignment: an array with a descriptor, or else a scalar.
struct Value {
  void write_to(Writer &writer, Block storage = {}) const; // As Writer::add_elements().
  static Value read_from(Reader &reader, Descriptor &storage);

  Descriptor *array;
  std::byte *scalar;
  std::size_t size;   // Of a scalar, or for a string of one character.
  std::size_t length; // Of a string. Otherwise 1.

  std::size_t bytes() const { return array ? array->count() * array->element_size : size * length; }
};

// What a getter has found. A scalar is often left where it lies in the coarray.
class Found {
public:
  // The getter allocates an array. For a scalar, `size` and `length` are as in Value.
  Found(bool is_array, std::size_t size, std::size_t length);
  Found(const Found &) = delete;
  Found &operator=(const Found &) = delete;
  ~Found() { release(); }

  // Gives up the memory that the getter has allocated, if any. `value` still describes it.
  Block release();
  // In place of a run of the getter, for an array whose elements are now in `elements`.
  void hold(const Value &array, Block elements);

  Value value;
  bool must_free = false;

private:
  Descriptor array_;
};

// One use of an accessor. Each `copy` below is where the coarray's memory lies for that run.
class Accessor {
public:
  enum class Purpose { get, set, test };

  static void add(int hash, void (*function)());
  // Hashes are not unique among a program's files, so the caller's address decides.
  static int index_for(int hash, const void *caller);

  // `section` describes the coarray as the program has named it, unless its shape is explicit.
  // `arguments` hold the values of the subscripts. `length` is that of a coarray's strings.
  Accessor(int index, const Coarray &coarray, const Descriptor *section, Bytes arguments,
           const std::size_t *length)
      : coarray(coarray), index_(index), section_(section), arguments_(arguments),
        length_(length ? *length : 0), caller_(current_team->own_index) {}

  static Accessor read_from(Reader &errand, Descriptor &storage);
  void write_to(Writer &errand) const;

  // `value.scalar` is set to the address of the result. Returns whether that must be freed.
  bool get(std::byte *copy, Value &value) const;
  void get(std::byte *copy, Found &found) const {
    found.must_free = get(copy, found.value) || found.value.array;
  }
  void set(std::byte *copy, const Value &value) const;
  bool is_allocated() const; // On this image.

  // A vector subscript may be passed by its address, which means nothing to another image.
  bool may_hold_address() const;

  const Coarray &coarray;

private:
  // What the function takes for the coarray. It may lie in `storage`.
  void *argument_for(std::byte *copy, Descriptor &storage) const;

  int index_;
  const Descriptor *section_;
  Bytes arguments_;
  std::size_t length_;
  int caller_;
};

} // namespace weft::coarrays
