// Operations that the program has started and will wait for one by one, and their handles.
#pragma once

#include "base/error.hpp"
#include "runtime/handles.hpp"

#include <weft/extensions.h>

#include <functional>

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
  // If set, it runs on the thread that is told that the request is complete or cancelled.
  std::function<void()> on_retire;
};

class Requests : public Handles<shmemx_request_t, Request> {
public:
  Requests() : Handles(0x7e9'0000'0000'0000) {}

  // Fails unless the handle is live.
  std::shared_ptr<Request> find(Routine routine, shmemx_request_t handle);

  // For the last finalize. Whatever cannot be cancelled completes before they are cleared.
  void cancel_all();
};

} // namespace weft::runtime
