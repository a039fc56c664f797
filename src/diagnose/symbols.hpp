// Names for addresses, from the program's debugging information and symbols. Any thread may call
// these.
#pragma once

#include "base/types.hpp"

#include <string>
#include <vector>

namespace weft::diagnose {

// An address within an instruction of the program. Null where none is known.
using Site = const void *;

// "heat.c:42 (exchange)"; without -g, "heat+0x1a2b (exchange)", which addr2line can take.
const std::string &describe(Site site);

// The same, followed by each place from which the one before was inlined.
const std::vector<std::string> &describe_inlined(Site site);

// " at heat.c:42 (exchange)", or nothing for null.
std::string at(Site site);

struct Variable {
  std::string name;
  Bytes bytes;
  bool is_static;
};

// The executable's global that holds an address, if its symbols tell.
const Variable *variable_at(const void *address);

// The same, or else the global that ends there, if the symbols show that only padding follows it.
const Variable *variable_at_or_before(const void *address);

} // namespace weft::diagnose
