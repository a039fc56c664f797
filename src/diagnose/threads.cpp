#include "diagnose/threads.hpp"

#include "base/signals.hpp"

#include <filesystem>
#include <fstream>

namespace weft::diagnose {
namespace {

bool is_programs(const std::filesystem::path &task) {
  std::ifstream status(task / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:\tZ"))
      return false;
    if (constexpr std::string_view label = "SigBlk:"; line.starts_with(label))
      return !SignalsBlocked::is_inherited(std::stoull(line.substr(label.size()), nullptr, 16));
  }
  return true;
}

} // namespace

std::vector<pid_t> program_threads() {
  std::vector<pid_t> threads;
  std::error_code unreadable;
  for (const auto &task : std::filesystem::directory_iterator("/proc/self/task", unreadable))
    if (is_programs(task))
      threads.push_back(std::stoi(task.path().filename()));
  return threads;
}

} // namespace weft::diagnose
