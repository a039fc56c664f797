// Operations that the program has started and will wait for one by one, and their handles.
#pragma once

#include "base/error.hpp"
#include "base/waiting.hpp"

#include <weft/extensions.h>

#include <memory>
#include <unordered_map>

namespace weft::runtime {

class Request {
public:
  explicit Request(Routine started_by) : started_by(started_by) {}
  virtual ~Request() = default;

  // Moves it along, and returns whether it is complete. `routine` is the one that asks.
  virtual bool test(Routine routine) = 0;

  // Returns whether it has been withdrawn, and so will have no effect.
  virtual bool cancel() { return false; }

  virtual shmemx_status_t status() const { return {SHMEMX_ANY_PE, 0}; }

  const Routine started_by;
};

// A handle is a number that is never given twice, so a stale one is always known for what it is.
class Requests {
public:
  shmemx_request_t add(std::shared_ptr<Request> request);

  // Fails unless the handle is live.
  std::shared_ptr<Request> find(Routine routine, shmemx_request_t handle);
  void remove(shmemx_request_t handle);

  // For the last finalize, in this order. Whatever could not be cancelled completes in between.
  void cancel_all();
  void clear();

  bool is_empty();

private:
  SpinLock lock_;
  std::unordered_map<shmemx_request_t, std::shared_ptr<Request>> live_;
  std::uintptr_t issued_ = 0;
};

} // namespace weft::runtime
