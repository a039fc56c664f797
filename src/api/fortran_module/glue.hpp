// What the entry points of the Fortran module forward to, where api.hpp will not do: the routines
// that take descriptors, or a buffer that may be a temporary.
#pragma once

#include "api/api.hpp"
#include "api/fortran_module/collectives.hpp"
#include "api/fortran_module/pointers.hpp"
#include "api/fortran_module/transfers.hpp"
#include "api/fortran_module/waits.hpp"

namespace weft::api::fortran {

inline std::size_t checked_count(Routine routine, const char *name, std::int64_t value) {
  if (value < 0) [[unlikely]]
    fail(routine, "{} is {}, but must not be negative", name, +value);
  return value;
}

// As with ALLOCATE, a failure ends the job unless the program asks for the status.
void give_status(Routine routine, int *stat, int status);

void pe_quiet(Routine routine, shmem_ctx_t ctx, const Array &pes, std::size_t count);
void info_get_name(Routine routine, const Array &name);

} // namespace weft::api::fortran
