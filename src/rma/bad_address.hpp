#pragma once

#include "base/error.hpp"
#include "memory/segments.hpp"

namespace weft::rma {

// A symmetric argument, with its name for errors.
struct Argument {
  const char *name;
  const volatile void *address;
};

inline void check_not_null(Routine routine, const char *name, const void *address) {
  if (!address) [[unlikely]]
    fail(routine, "{} is a null pointer", +name);
}

[[noreturn]] void fail_other_executable(Routine routine, const char *name, WorldPe pe);

// For an address in the heap's range: the live block that starts nearest before it, if any does.
inline std::optional<Bytes> (*block_before)(const void *address) = nullptr;

// Ends the job, telling what the address is instead and what to do about it.
[[noreturn]] void fail_not_symmetric(Routine routine, Argument argument, std::size_t bytes,
                                     const memory::Segments &segments);

} // namespace weft::rma
