// A list of hosts that is too long for a command line: Linux allows one argument 128 KiB.
#pragma once

#include "base/descriptor.hpp"
#include "words.hpp"

namespace weft::oshrun {

class HostFile {
public:
  // A launcher copies the list into commands of its own, so the limit leaves room to spare.
  static bool is_needed_for(std::string_view list) { return list.size() > 32 << 10; }

  // The file is in memory, and goes with oshrun. One for a dry run must stay, so it is on disk.
  explicit HostFile(bool must_stay) : must_stay_(must_stay) {}

  // Returns the file's name.
  std::string write(const Words &lines);

private:
  bool must_stay_;
  Descriptor file_;
};

} // namespace weft::oshrun
