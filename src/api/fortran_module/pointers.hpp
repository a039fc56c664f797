// Symmetric allocation into Fortran pointers. Without `stat`, a failure ends the job.
#pragma once

#include "api/fortran_module/array.hpp"

namespace weft::api::fortran {

// All of an undefined pointer may be unset, even its rank. So the entry point supplies the rest.
struct NewPointer {
  void *variable; // A Descriptor, or for rank 0 just an address.
  gfortran::Type type;
  std::size_t element_size;
  std::uint8_t rank;
};

void allocate(Routine routine, NewPointer pointer, const Array &shape, int *stat,
              const Array &lower);
void deallocate(Routine routine, Descriptor &pointer, int *stat);

} // namespace weft::api::fortran
