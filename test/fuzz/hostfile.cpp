// A hostfile or a list is refused by name, or gives hosts that are safe on a command line. They
// mean the same when written out again as Windows would.
#include "../../oshrun/hosts.hpp"
#include "base/error.hpp"

#include <algorithm>
#include <cstdlib>

using namespace weft;
using oshrun::Host;

namespace {

bool is_sound(const Host &host) {
  const auto is_plain = [](char letter) {
    return std::isalnum(letter) || std::string_view("._-").find(letter) != std::string_view::npos;
  };
  return !host.name.empty() && host.name[0] != '-' && std::ranges::all_of(host.name, is_plain) &&
         host.slots >= 1 && host.slots <= host.max_slots.value_or(host.slots);
}

std::string as_hostfile(const std::vector<Host> &hosts) {
  std::string text = "\xef\xbb\xbf";
  for (const auto &[name, slots, most] : hosts)
    text += fmt::format(" {}\tSlots = {} {} # a:b\r\n", name, slots,
                        most ? fmt::format("max_slots={}", *most) : "");
  return text;
}

void check(std::string_view source, auto parse) {
  std::vector<Host> hosts;
  try {
    hosts = parse();
  } catch (const Error &error) {
    if (std::string_view(error.what()).starts_with(source))
      return;
  }
  const std::string written = as_hostfile(hosts);
  if (!std::ranges::all_of(hosts, is_sound) ||
      as_hostfile(oshrun::parse_hostfile(written, source)) != written)
    std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size) {
  check("hosts", [&] { return oshrun::parse_hostfile({data, size}, "hosts"); });
  check("--host", [&] { return oshrun::parse_host_list({data, size}); });
  return 0;
}
