// The coarrays that exist. gfortran calls the address of one of these a token.
#pragma once

#include "coarrays/element.hpp"
#include "coarrays/image.hpp"

namespace weft::coarrays {

struct Coarray {
  // Throws unless these bytes lie within it.
  void check_bounds(Bytes used) const {
    if (!used.empty() && !encloses(memory, used)) [[unlikely]]
      throw_out_of_bounds(used);
  }
  [[noreturn]] void throw_out_of_bounds(Bytes used) const;

  // Only an element of a derived type can hold the address of other memory.
  bool is_of_intrinsic_type() const {
    return shape.type == Type::character ||
           (shape.type >= Type::integer && shape.type <= Type::complex);
  }

  MutableBytes memory; // Symmetric.
  std::uint64_t id;    // Equal on all images.
  Team *team;          // The one that was current when it was allocated.
  bool is_critical;    // It is the lock of a CRITICAL construct.
  // Of this image's copy. A static coarray has no bounds here, since the compiler knows them.
  Descriptor shape;
  Descriptor *variable;   // The program's own descriptor, if it is allocatable.
  void **token = nullptr; // Where the program keeps this object's address.
};

// Throws if the coarray is not allocated.
inline Coarray &coarray_of(void *token) {
  if (!token) [[unlikely]]
    throw Error("the coarray is not allocated");
  return *static_cast<Coarray *>(token);
}

// Any thread may call this. It throws if there is none.
Coarray &coarray_with_id(std::uint64_t id);

// gfortran sets a new coarray's bounds after it has registered it, and then executes SYNC ALL.
void note_bounds_of_new_coarrays();

// Collective. END TEAM deallocates what the construct has allocated.
void deallocate_coarrays_of(Routine routine, const Team &team);

} // namespace weft::coarrays
