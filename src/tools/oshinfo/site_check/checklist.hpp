// Runs the checks and prints their verdicts, a line for each:
//
//   put to heap: from heap, from globals, from stack ... ok
//
// A step's name is printed before any PE starts it, so after a crash or a hang the last name is
// the step at fault.
#pragma once

#include "tools/oshinfo/site_check/hosts.hpp"

#include <fmt/format.h>

#include <functional>

namespace weft::site {

class Checklist {
public:
  struct Step {
    std::string name;
    std::function<void()> run; // Collective. It goes on after a failure, so that PEs stay in step.
  };

  explicit Checklist(const Hosts &hosts) : hosts_(hosts) {}

  // Collective.
  void check(std::string_view name, const std::vector<Step> &steps);

  // Fails the present step. Only a PE's first failure in a check is kept.
  void fail(std::string_view text);

  template <class T>
  void expect(std::string_view what, T expected, T found) {
    if (found != expected)
      fail(fmt::format("{}: expected {:#x}, found {:#x}", what, expected, found));
  }

  int total() const { return total_; }
  int failed() const { return failed_; }

private:
  const Hosts &hosts_;
  std::string step_;
  std::string failure_;
  int total_ = 0;
  int failed_ = 0;
};

} // namespace weft::site
