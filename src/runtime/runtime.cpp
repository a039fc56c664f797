#include "runtime/runtime.hpp"

namespace weft::runtime {

constinit Global global;

Runtime::Runtime(job::Job &job)
    : wiring(job, global.segments), global_exit(wiring), teams(wiring.paths, default_context()) {
  if (wiring.fabric)
    wiring.fabric->start();
}

} // namespace weft::runtime
