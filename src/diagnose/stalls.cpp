#include "diagnose/stalls.hpp"

#include "base/signals.hpp"
#include "base/threads.hpp"
#include "diagnose/stack.hpp"

#include <unistd.h>

#include <algorithm>

namespace weft::diagnose {
namespace {

// The first look to be noted after an ask may have been taken before it.
constexpr int fresh_looks = 2;

} // namespace

Clock::duration Stalls::note(Awaited awaited) {
  const std::lock_guard guard(lock_);
  const auto [entry, is_new] = by_thread_.try_emplace(thread_id());
  Stalled &stalled = entry->second;
  if (is_new)
    stalled = {{}, site_of_caller(), Clock::now(), 0};
  stalled.awaited = std::move(awaited);
  stalled.looks = std::min(stalled.looks + 1, fresh_looks);
  return Clock::now() - stalled.since;
}

void Stalls::end() {
  const std::lock_guard guard(lock_);
  by_thread_.erase(thread_id());
  ++ended_;
}

void Stalls::ask_for_fresh_looks() {
  const std::lock_guard guard(lock_);
  for (auto &[thread, stalled] : by_thread_)
    stalled.looks = 0;
}

std::optional<std::uint64_t> Stalls::all_stuck() const {
  const std::lock_guard guard(lock_);
  // Once a PE is leaving, its other threads may no longer call the library.
  const std::vector<pid_t> threads = is_leaving_ ? std::vector{thread_id()} : program_threads();
  const auto is_stalled = [&](pid_t thread) { return by_thread_.contains(thread); };
  const auto has_looked = [](const auto &entry) { return entry.second.looks == fresh_looks; };
  const bool are_stuck =
      std::ranges::all_of(threads, is_stalled) && std::ranges::all_of(by_thread_, has_looked);
  return are_stuck && !threads.empty() && !SignalsBlocked::any_open() ? std::optional(ended_)
                                                                      : std::nullopt;
}

bool Stalls::any_releases() const {
  const std::lock_guard guard(lock_);
  return std::ranges::any_of(by_thread_, [](const auto &entry) {
    const std::string_view routine = entry.second.awaited.routine;
    return routine == "shmem_free" || routine == "shmem_team_destroy" ||
           routine == "shmemx_file_close" || routine == "shmemx_file_discard" ||
           routine == "shmemx_call_barrier" || routine == "shmem::future::wait";
  });
}

bool Stalls::any_watches_variable() const {
  const std::lock_guard guard(lock_);
  return std::ranges::any_of(
      by_thread_, [](const auto &entry) { return entry.second.awaited.variable != nullptr; });
}

std::optional<std::string> Stalls::describe(pid_t thread) const {
  std::unique_lock guard(lock_);
  const auto found = by_thread_.find(thread);
  if (found == by_thread_.end())
    return std::nullopt;
  const auto [routine, before, variable, size, after] = found->second.awaited;
  const Site site = found->second.site;
  guard.unlock();

  if (is_leaving_)
    return routine == std::string_view("exit") ? "exited" + at(site)
                                               : fmt::format("called {}{}", routine, at(site));
  return fmt::format("{}{} waits {}{}{}", routine, at(site), before,
                     variable ? objects_.name_of(variable, size) : "", after);
}

} // namespace weft::diagnose
