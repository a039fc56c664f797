// Carries the PEs' output, and oshrun's messages about them, to oshrun's own streams.
//
// Each file that is written to has a thread, so a reader that stalls delays nothing but its file.
#pragma once

#include "descriptors.hpp"
#include "line_merger.hpp"
#include "processes.hpp"

#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace weft::oshrun {

class Output {
public:
  explicit Output(bool tagged) : tagged_(tagged) {}

  // Makes a PE's pipes. Copying begins at start(), when all have been made.
  Streams connect(int pe);
  void start();

  // Prints "oshrun: <text>" after what the PEs have written so far. It never blocks.
  void announce(std::string_view text);

  // Says that nothing more will be announced: copying ends when the PEs' pipes do.
  void close_announcements() { announcements_ = {}; }

  // Ends the copying with what the pipes hold now.
  void drain() { stop_ = {}; }

  // For each thread that has ended, the errno of the write that ended it, or 0.
  int descriptor() const { return results_.get(); }
  std::optional<int> next_result();
  bool finished() const { return threads_ == 0; }

private:
  Descriptor add_source(Pipe pipe, int destination, std::string tag, bool prompts);

  bool tagged_;
  std::map<std::pair<dev_t, ino_t>, std::vector<LineMerger::Source>> sources_; // By their file.
  Descriptor announcements_;
  Descriptor stop_;
  Descriptor results_;
  int threads_ = 0;
};

} // namespace weft::oshrun
