// Turns a run of an accessor into puts or gets, by running it on a stand-in for the coarray and
// seeing which bytes it touches. That takes system calls, so it is only for checking mode, which
// must know the bytes, and for an accessor that no other image can run. The coarray's type must be
// intrinsic.
#pragma once

#include "coarrays/accessor.hpp"

namespace weft::coarrays {

// Both throw if a subscript is out of bounds.
void set_by_puts(const Accessor &setter, WorldPe pe, const Value &value);
void get_array_by_gets(const Accessor &getter, WorldPe pe, Found &found);

} // namespace weft::coarrays
