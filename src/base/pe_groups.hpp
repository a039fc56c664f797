#pragma once

#include <string>
#include <vector>

namespace weft {

// Takes what each PE has to say, which may be several lines, and gives each distinct line once:
// "PEs 0-2, 5: <line>".
std::vector<std::string> group_like_pes(const std::vector<std::string> &by_pe);

} // namespace weft
