#include "runtime/requests.hpp"

namespace weft::runtime {

std::shared_ptr<Request> Requests::find(Routine routine, shmemx_request_t handle) {
  if (auto found = look_up(handle))
    return found;
  if (was_issued(handle))
    fail(routine, "the request is stale: it has been completed or cancelled through another copy "
                  "of its handle, or by shmem_finalize");
  fail(routine, "{} is not a request; an unused handle must be SHMEMX_REQUEST_NULL",
       static_cast<void *>(handle));
}

void Requests::cancel_all() {
  for (const auto &request : all())
    request->cancel();
}

} // namespace weft::runtime
