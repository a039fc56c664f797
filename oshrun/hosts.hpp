// The hosts that a user names, read from text. Nothing here touches a file or the network.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::oshrun {

struct Host {
  std::string name; // Letters, digits, '.', '_' and '-', so it can never pass for an option.
  int slots = 1;
  std::optional<int> max_slots{};
};

// Both list each host once, in the order and spelling of its first mention, with the slots of all
// its mentions. They throw an Error that says where the text is wrong, and why.

// "a,b:4".
std::vector<Host> parse_host_list(std::string_view text);

// One host to a line: "a", "a:4" or "a slots=4 max_slots=8". A comment begins with '#'.
std::vector<Host> parse_hostfile(std::string_view text, std::string_view file_name);

} // namespace weft::oshrun
