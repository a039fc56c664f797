// Shows the default context's shortcut to programs built with -finline-shmem.
#pragma once

#include "rma/context.hpp"

namespace weft::runtime {

// To be called whenever the context opens or closes. A closed one sends every call to the library.
void publish_layout(const rma::Context &context, const memory::Segments &segments);

} // namespace weft::runtime
