// Command lines, in the forms that a shell and exec take them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::oshrun {

using Words = std::vector<std::string>;

inline void append(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Whether a shell reads the word as it stands.
bool needs_no_quotes(std::string_view word);

// Text from which a POSIX shell gets exactly these words.
std::string for_shell(const Words &words);

// The pointers last as long as the words.
std::vector<char *> null_terminated(Words &words);

// The start of what a shell command prints.
std::string output_of(const std::string &command);

} // namespace weft::oshrun
