// The words of atomic variables, events and locks.
#pragma once

#include "coarrays/coarray.hpp"

namespace weft::coarrays {

inline AtomicWord *word_at(void *token, std::size_t offset) {
  const Coarray &coarray = coarray_of(token);
  std::byte *word = coarray.memory.data() + offset;
  coarray.check_bounds({word, sizeof(AtomicWord)});
  return reinterpret_cast<AtomicWord *>(word);
}

// gfortran gives each event or lock the size of a pointer.
inline AtomicWord *word_of_element(void *token, std::size_t index) {
  return word_at(token, index * sizeof(void *));
}

} // namespace weft::coarrays
