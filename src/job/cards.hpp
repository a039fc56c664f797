// This host's RDMA devices, as the kernel lists them, whether or not libfabric can use them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::job {

// The names, in order, of Slingshot cards and of other devices that have an active port.
std::vector<std::string> active_cards(const std::filesystem::path &classes = "/sys/class");

} // namespace weft::job
