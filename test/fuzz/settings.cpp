// The input is lines of NAME=value. They must be accepted, or refused with the name of a setting,
// and fare the same with blanks around each value.
#include "base/settings.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "collectives/table.hpp"

#include <unistd.h>

#include <cstring>
#include <utility>

using namespace weft;

namespace {

std::string verdict(std::string_view text, std::string_view blanks) {
  std::vector<std::string> assignments = split(text, '\n');
  std::vector<char *> variables;
  for (std::string &line : assignments) {
    if (const std::size_t equals = line.find('='); equals != std::string::npos)
      line.insert(equals + 1, blanks).append(blanks);
    variables.push_back(line.data());
  }
  variables.push_back(nullptr);

  char **const own = std::exchange(environ, variables.data());
  std::string result = describe_settings() + join(misspelt_settings(), "\n");
  try {
    const Settings settings = Settings::from_environment();
    result += fmt::format("{} {} {}", format_size(settings.symmetric_size.value_or(0)),
                          join(settings.ofi_providers, ","),
                          collectives::Overrides(settings.collectives).fingerprint());
  } catch (const Error &error) {
    const std::string_view message = error.what();
    if (!message.starts_with("SHMEM_") && !message.starts_with("SMA_"))
      std::abort();
    result += message;
  }
  environ = own;
  return result;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size) {
  const std::string_view text(data, strnlen(data, size));
  if (verdict(text, "") != verdict(text, " \t\r"))
    std::abort();
  return 0;
}
