#include "quirks.hpp"

#include <pthread.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace strict {
namespace {

std::uint64_t read_uuid() {
  const char *setting = std::getenv(model().uuid_variable);
  const std::string_view uuid = setting ? setting : "";
  const auto fits = [](char got, char form) { return form == 'x' ? isxdigit(got) : got == form; };
  require(std::ranges::equal(uuid, model().uuid_form, fits), "the job has no well-formed UUID");
  return std::hash<std::string_view>{}(uuid);
}

} // namespace

void on_fabric_opened() {
  if (model().takes_signals)
    std::signal(SIGTERM,
                [](int) { require(false, "its own handler has taken the program's signal"); });
}

void on_domain_opened() {
  if (model().uuid_variable)
    job_identity = read_uuid();
  if (model().aborts_on_fork && !std::getenv("FI_EFA_FORK_SAFE"))
    pthread_atfork([] { require(false, "fork without FI_EFA_FORK_SAFE"); }, nullptr, nullptr);
}

// Longer than any nap of a thread that polls.
void move_table() {
  if (!model().moves_tables)
    return;
  table_is_moving = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  table_is_moving = false;
}

} // namespace strict
