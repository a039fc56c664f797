// Copies many pipes to one file, so that no line holds text from two of them.
//
// Lines are held until they are whole, with two exceptions: one too long to hold, and a prompt.
// Writing part of a line leaves it open, and the other pipes' text waits for its end. Their writers
// never do: when so much is waiting, or it has waited long, a newline is added.
// Nothing else is ever changed, so the bytes of a lone writer arrive as they were sent.
#pragma once

#include "base/descriptor.hpp"
#include "deadline.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace weft::oshrun {

class LineMerger {
public:
  struct Source {
    Descriptor pipe;            // Non-blocking; closed once it has ended.
    int destination;            // Every source's destination leads to the same file.
    std::string tag;            // Begins each of its lines.
    bool prompts;               // Whether someone may be waiting to see an unfinished line.
    std::string held{};         // Read, and not yet written.
    Deadline prompt_at = never; // When `held` counts as a prompt.
  };

  explicit LineMerger(std::vector<Source> sources);

  // Copies until the pipes have ended, or `stop` is readable and they are drained. It blocks for
  // as long as the reader does. Returns the errno of a failed write, or 0.
  int run(int stop);

private:
  bool wait_for_input(int stop);
  void read_from(Source &source, std::size_t limit);
  void write_what_is_ready();
  std::size_t room_of(const Source &source) const;
  std::size_t ready_size(const Source &source) const;
  bool must_wait(const Source &source) const;
  void write_lines(Source &source, std::size_t size);
  void write_fully(int destination, std::string_view text);

  std::vector<Source> sources_;
  Source *open_line_ = nullptr; // Whose unfinished line was written last.
  Deadline open_line_expiry_;
  std::size_t most_waiting_ = 0; // For that line, in each other source.
  int write_error_ = 0;
};

} // namespace weft::oshrun
