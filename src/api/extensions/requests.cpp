// Completing requests, of whatever kind.
#include "api/extensions/requests.hpp"

namespace weft::api {
namespace {

void store_null_status(shmemx_status_t *status) {
  if (status)
    *status = {SHMEMX_ANY_PE, 0};
}

// A live request, and the program's variable that holds its handle.
struct Held {
  Held(Routine routine, shmemx_request_t &handle)
      : routine(routine), handle(&handle),
        request(running(routine).requests.find(routine, handle)) {}

  bool test() const { return request->test(routine); }

  void retire(shmemx_status_t *status) const {
    if (status)
      *status = request->status();
    if (request->on_retire)
      request->on_retire();
    running(routine).requests.remove(std::exchange(*handle, SHMEMX_REQUEST_NULL));
  }

  Routine routine;
  shmemx_request_t *handle;
  std::shared_ptr<runtime::Request> request;
};

} // namespace

int request_test(Routine routine, shmemx_request_t *request, shmemx_status_t *status) {
  running(routine);
  if (pointee(routine, "request", request) == SHMEMX_REQUEST_NULL) {
    store_null_status(status);
    return 1;
  }
  const Held held(routine, *request);
  if (!held.test() && (wait_briefly(), !held.test()))
    return 0;
  held.retire(status);
  return 1;
}

std::size_t request_wait_any(Routine routine, shmemx_request_t *requests, std::size_t count,
                             shmemx_status_t *status) {
  progress::Engine &engine = running(routine).wiring.engine;
  if (count > 0)
    rma::check_not_null(routine, "requests", requests);
  std::vector<Held> live;
  for (shmemx_request_t &handle : std::span(requests, count))
    if (handle != SHMEMX_REQUEST_NULL)
      live.emplace_back(routine, handle);
  if (live.empty()) {
    store_null_status(status);
    return SIZE_MAX;
  }

  auto complete = live.end();
  engine.wait([&] { return (complete = std::ranges::find_if(live, &Held::test)) != live.end(); },
              [&] {
                return Awaited{routine, fmt::format("for {}{}", live.front().request->started_by,
                                                    live.size() > 1 ? ", or another request" : "")};
              });
  complete->retire(status);
  return complete->handle - requests;
}

void request_wait(Routine routine, shmemx_request_t *request, shmemx_status_t *status) {
  request_wait_any(routine, &pointee(routine, "request", request), 1, status);
}

void request_wait_all(Routine routine, shmemx_request_t *requests, std::size_t count,
                      shmemx_status_t *statuses) {
  running(routine);
  if (count > 0)
    rma::check_not_null(routine, "requests", requests);
  for (std::size_t index = 0; index < count; ++index)
    request_wait(routine, &requests[index], statuses ? &statuses[index] : nullptr);
}

int request_cancel(Routine routine, shmemx_request_t *request) {
  if (pointee(routine, "request", request) == SHMEMX_REQUEST_NULL)
    return 0;
  const Held held(routine, *request);
  if (!held.request->cancel())
    return 0;
  held.retire(nullptr);
  return 1;
}

void progress(Routine routine) {
  running(routine);
  wait_briefly();
}

} // namespace weft::api
