#include "api/fortran_module/glue.hpp"

namespace weft::api::fortran {

void give_status(Routine routine, int *stat, int status) {
  if (stat)
    *stat = status;
  else if (status != 0)
    fail(routine, "it has failed; check its arguments, or pass stat to handle the failure");
}

void pe_quiet(Routine routine, shmem_ctx_t ctx, const Array &pes, std::size_t count) try {
  api::pe_quiet(routine, ctx, Packed(pes, {bytes_in<int>(count)}).data<int>(), count);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void info_get_name(Routine routine, const Array &name) {
  name.check_holds({name.element_size()});
  api::info_get_name(routine, reinterpret_cast<char *>(name.start()), name.element_size());
}

} // namespace weft::api::fortran
