// verbs's registration cache. A range inside a cached one gets that one's key, even after its
// region has been closed, until the pages are unmapped or given back.
#pragma once

#include "model.hpp"

#include <optional>

namespace strict::cache {

std::optional<std::uint64_t> key_of(Bytes range);
void add(Bytes range, std::uint64_t key);

} // namespace strict::cache
