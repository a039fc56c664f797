// A choice by size, as a table that can be printed and tested.
#pragma once

#include "base/text.hpp"
#include "base/types.hpp"

#include <algorithm>

namespace weft {

template <class Choice>
struct SizeRule {
  const char *name;
  Choice choice;
  std::size_t up_to; // The last rule's is any_size.
};

// The first match wins.
auto choose_by_size(const auto &rules, std::size_t size) {
  return std::ranges::find_if(rules, [&](const auto &rule) { return size <= rule.up_to; })->choice;
}

// "inject to 64 B, then zero copy".
std::string describe_rules(const auto &rules) {
  std::vector<std::string> parts;
  parts.reserve(std::size(rules));
  for (const auto &rule : rules)
    parts.push_back(rule.up_to == any_size ? "then " + std::string(rule.name)
                                           : rule.name + (" to " + format_size(rule.up_to)));
  return join(parts, ", ");
}

} // namespace weft
