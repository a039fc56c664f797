// What oshinfo --test asks of the running library. This is not API: the types change with the
// source, so the two must come from one build.
#pragma once

#include "base/types.hpp"
#include "fabric/fabric.hpp"

namespace weft::api {

struct Inspection {
  std::optional<fabric::Summary> fabric; // Empty if the job needs none.
  bool has_virtual_host;                 // The settings keep it apart from some of its host's PEs.
  int pes_per_processor;
};

} // namespace weft::api

extern "C" {

[[gnu::visibility("default")]] void weft_inspect(weft::api::Inspection &inspection);
}
