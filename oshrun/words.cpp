#include "words.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cctype>

namespace weft::oshrun {
namespace {

std::string quote(const std::string &word) {
  if (needs_no_quotes(word))
    return word;
  std::string quoted = "'";
  for (const char letter : word)
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

} // namespace

bool needs_no_quotes(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
  });
}

std::string for_shell(const Words &words) {
  Words quoted(words.size());
  std::ranges::transform(words, quoted.begin(), quote);
  return join(quoted, " ");
}

std::vector<char *> null_terminated(Words &words) {
  std::vector<char *> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string &word) { return word.data(); });
  return pointers;
}

std::string output_of(const std::string &command) {
  std::FILE *pipe = popen(command.c_str(), "r");
  if (!pipe)
    throw_system_error("run " + command);
  std::string text(4096, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  pclose(pipe);
  return text;
}

} // namespace weft::oshrun
