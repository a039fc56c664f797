// The checks, a file for each group. All are collective.
#pragma once

#include "tools/oshinfo/site_check/buffers.hpp"
#include "tools/oshinfo/site_check/checklist.hpp"

namespace weft::site {

void check_transfers(Checklist &list, const Hosts &hosts, const Buffers &buffers);
void check_strided(Checklist &list, const Hosts &hosts, const Buffers &buffers);
void check_atomics(Checklist &list, const Hosts &hosts, const Buffers &buffers);
void check_ordering(Checklist &list, const Hosts &hosts, const Buffers &buffers);
void check_collectives(Checklist &list, const Hosts &hosts, const Buffers &buffers);

} // namespace weft::site
