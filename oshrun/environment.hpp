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

  // Empty if it is not set.
  std::string value_of(const std::string &name) const;

  // What must be sent to other hosts, which inherit nothing: the settings of Weft, libfabric and
  // glibc, and what -x sets. Each is "NAME=value".
  std::vector<std::string> forwarded() const;

  // The other variables that -x names. Their values may be secret, so they stay off command lines.
  std::vector<std::string> forwarded_by_name() const;

private:
  void reserve_static_tls();
  bool goes_by_value(const std::string &name) const;

  std::map<std::string, std::string> variables_;
  std::vector<std::string> exports_;
};

} // namespace weft::oshrun
