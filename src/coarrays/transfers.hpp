// Assignment between a local section and a section of any image's coarray, by puts and gets.
#pragma once

#include "coarrays/coarray.hpp"
#include "coarrays/errands.hpp"

namespace weft::coarrays {

// The names under which errors, checking and the profile show the two directions.
inline constexpr Routine coindexed_assignment = "coindexed assignment";
inline constexpr Routine coindexed_reference = "coindexed reference";

struct Coindexed {
  const Coarray &coarray;
  WorldPe pe;
  Section section;
};

// These throw if a subscript is out of bounds, or the shapes differ.
void put(const Coindexed &dest, const Section &source);
void get(const Section &dest, const Coindexed &source);
void copy_between_images(const Coindexed &dest, const Coindexed &source);

// Checking holds puts back, and would take an image's later access to the same bytes for a race.
inline void finish_puts() {
  if (images->is_checked) [[unlikely]]
    images->complete(coindexed_assignment);
}

} // namespace weft::coarrays
