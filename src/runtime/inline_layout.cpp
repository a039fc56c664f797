#include "runtime/inline_layout.hpp"

#include <weft/layout.h>

// A program's own definition takes the place of this one.
weft_layout weft_layout_1;

namespace weft::runtime {

// Programs read these tables in place, and so see the heap grow and neighbours become mapped.
// If one changes shape, the layout needs a new version.
static_assert(sizeof(weft_segment) == sizeof(memory::Segment));
static_assert(sizeof(weft_bases) == sizeof(memory::Bases));
static_assert(WEFT_HEAP == memory::heap_segment && WEFT_GLOBALS == memory::globals_segment);

void publish_layout(const rma::Context &context, const memory::Segments &segments) {
  weft_layout_1 = {.reach = context.reach(),
                   .atomic_reach = context.atomic_reach(),
                   .segments = reinterpret_cast<const weft_segment *>(&segments[0]),
                   .table = reinterpret_cast<const weft_bases *>(context.table())};
}

} // namespace weft::runtime
