// What the layer above, which explains hangs, checks and profiles, needs to hear from this one.
#pragma once

#include "rma/paths.hpp"

namespace weft::runtime {

struct Runtime;

class Diagnostics : public rma::Observer {
public:
  // Collective, at the end of each outermost init.
  virtual void on_joined(Routine routine, Runtime &runtime) = 0;

  // Collective, before the barrier of a finalize that is not the last.
  virtual void on_inner_finalize(Routine routine) = 0;

  // Before on_leaving(), if the PE first runs the job's last remote calls.
  virtual void on_ending(Routine routine) = 0;

  // In the last finalize, or at exit in place of it: before waiting for the other PEs, and then,
  // collectively, when all have come.
  virtual void on_leaving(Routine routine) = 0;
  virtual void on_all_leaving(Routine routine) = 0;

  // Before this PE asks the others to exit. Returns the status with which to end the job.
  virtual int on_global_exit(int status) = 0;

  // The fabric is about to close. If this PE is failing, it has not left the job.
  virtual void on_unload(bool is_failing) = 0;

protected:
  ~Diagnostics() = default;
};

} // namespace weft::runtime
