// The memory of a coarray's allocatable and pointer components.
//
// It comes from malloc, and other images reach it through errands. It cannot be symmetric: gfortran
// also allocates and frees components with plain malloc and free, as when a procedure gets one as
// an allocatable argument, and a pointer component may have any target.
#pragma once

#include "coarrays/section.hpp"

namespace weft::coarrays {

void declare_component(void **token);
// For a scalar, `variable` is a temporary that the compiler copies the address from.
bool allocate_component(std::size_t size, void **token, Descriptor &variable);
void deallocate_component(void **token);

// gfortran gets a whole structure as plain bytes. This gives the copies in `values` components of
// their own, in place of the addresses of `owner`'s.
void fetch_components(const Section &values, WorldPe owner);

} // namespace weft::coarrays
