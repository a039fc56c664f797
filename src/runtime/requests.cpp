#include "runtime/requests.hpp"

#include <mutex>

namespace weft::runtime {
namespace {

// So that an uninitialised variable is unlikely to hold a handle.
constexpr std::uintptr_t first_handle = 0x7e9'0000'0000'0000;

} // namespace

shmemx_request_t Requests::add(std::shared_ptr<Request> request) {
  const std::lock_guard guard(lock_);
  auto *handle = reinterpret_cast<shmemx_request_t>(first_handle + issued_++);
  live_[handle] = std::move(request);
  return handle;
}

std::shared_ptr<Request> Requests::find(Routine routine, shmemx_request_t handle) {
  const std::lock_guard guard(lock_);
  if (const auto found = live_.find(handle); found != live_.end())
    return found->second;
  if (reinterpret_cast<std::uintptr_t>(handle) - first_handle < issued_)
    fail(routine, "the request is stale: it has been completed or cancelled through another copy "
                  "of its handle, or by shmem_finalize");
  fail(routine, "{} is not a request; an unused handle must be SHMEMX_REQUEST_NULL",
       static_cast<void *>(handle));
}

void Requests::remove(shmemx_request_t handle) {
  const std::lock_guard guard(lock_);
  live_.erase(handle);
}

void Requests::cancel_all() {
  const std::lock_guard guard(lock_);
  for (const auto &[handle, request] : live_)
    request->cancel();
}

void Requests::clear() {
  const std::lock_guard guard(lock_);
  live_.clear();
}

bool Requests::is_empty() {
  const std::lock_guard guard(lock_);
  return live_.empty();
}

} // namespace weft::runtime
