// The variables that a PE starts with.
#pragma once

#include "options.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weft::oshrun {

class Environment {
public:
  // oshrun's own variables as they are now, with what the options and the library ask for.
  explicit Environment(const Options &options);

  // Takes "NAME=value".
  void assign(std::string_view assignment);

  std::vector<std::string> assignments() const;

private:
  void reserve_static_tls();

  std::map<std::string, std::string> variables_;
};

} // namespace weft::oshrun
