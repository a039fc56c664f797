#include "diagnose/stack.hpp"

#include "diagnose/entry.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

// The linker puts these around the library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace weft::diagnose {
namespace {

bool is_librarys(Site site) {
  return std::less_equal<Site>()(__ehdr_start, site) && std::less<Site>()(site, _etext);
}

bool is_in_system_library(Site site) {
  Dl_info object{};
  if (!dladdr(site, &object))
    return true;
  const std::string name = std::filesystem::path(object.dli_fname).filename();
  constexpr const char *system[] = {"libc.so",      "libm.so",     "ld-linux",  "linux-vdso",
                                    "libstdc++.",   "libgomp.so",  "libomp.so", "libweft-check.",
                                    "libweft-caf.", "libgfortran."};
  return std::ranges::any_of(system, [&](const char *start) { return name.starts_with(start); });
}

// Before glibc 2.35 the unwinder takes a lock, and a signal handler that has interrupted it could
// wait for that for ever.
thread_local std::atomic<int> walks_under_way = 0;

void walk_stack(_Unwind_Trace_Fn visit, void *argument) {
  ++walks_under_way;
  _Unwind_Backtrace(visit, argument);
  --walks_under_way;
}

} // namespace

bool Stack::is_in_signal_handler() { return walks_under_way > 0 || here().is_interrupted_; }

Stack Stack::here() {
  Stack stack;
  walk_stack(
      [](_Unwind_Context *frame, void *argument) {
        auto &self = *static_cast<Stack *>(argument);
        int was_interrupted = 0;
        const auto address = _Unwind_GetIPInfo(frame, &was_interrupted);
        if (was_interrupted) {
          self.count_ = 0;
          self.is_interrupted_ = true;
        }
        if (address != 0) // A return address lies just past its call.
          self.frames_[self.count_++] = reinterpret_cast<Site>(address - !was_interrupted);
        return self.count_ < self.frames_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

std::size_t Stack::first_outside_library() const {
  const auto all = frames();
  return all.rend() - std::find_if(all.rbegin(), all.rend(), is_librarys);
}

Site Stack::program_site() const {
  // The outermost frame only starts the thread.
  for (std::size_t index = first_outside_library(); index + 1 < count_; ++index)
    if (!is_in_system_library(frames_[index]))
      return frames_[index];
  return nullptr;
}

std::optional<std::string> Stack::routine() const {
  const std::size_t outside = first_outside_library();
  if (outside == 0)
    return std::nullopt;
  Dl_info entry{};
  if (!dladdr(frames_[outside - 1], &entry) || !entry.dli_sname)
    return "the library";
  return entry.dli_sname + (entry.dli_sname[0] == 'p'); // It may be the profiling name.
}

Site call_site(const void *return_address) {
  return is_librarys(return_address) ? Stack::here().program_site()
                                     : static_cast<const char *>(return_address) - 1;
}

// The unwinder gives each frame's return address and its bounds, but not where in them it lies.
[[gnu::no_sanitize_address]] const void *const *find_return_address(Site site) {
  struct Search {
    Site site;
    const void *const *low = nullptr;
    const void *const *high = nullptr;
    const void *address = nullptr;
  } search{site};
  walk_stack(
      [](_Unwind_Context *frame, void *argument) {
        auto &[site, low, high, address] = *static_cast<Search *>(argument);
        const auto *stack_pointer = reinterpret_cast<const void *const *>(_Unwind_GetCFA(frame));
        const auto *next = reinterpret_cast<const char *>(_Unwind_GetIP(frame));
        if (!low) {
          low = next == static_cast<const char *>(site) + 1 ? stack_pointer : nullptr;
          return _URC_NO_REASON;
        }
        high = stack_pointer;
        address = next;
        return _URC_END_OF_STACK;
      },
      &search);
  if (!search.address || is_librarys(search.address) || is_in_system_library(search.address))
    return nullptr;
  for (const void *const *slot = search.high; slot-- != search.low;)
    if (*slot == search.address)
      return slot;
  return nullptr;
}

Site site_of_caller() {
  if (const Site site = Entry::site() ? Entry::site() : site_above_header)
    return site;
  return Stack::here().program_site();
}

} // namespace weft::diagnose
