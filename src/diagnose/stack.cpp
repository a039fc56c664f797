#include "diagnose/stack.hpp"

#include "diagnose/entry.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>

// The linker puts these around the library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace weft::diagnose {
namespace {

bool is_in_library(Site site) {
  return std::less_equal<Site>()(__ehdr_start, site) && std::less<Site>()(site, _etext);
}

bool is_in_system_library(Site site) {
  Dl_info object{};
  if (!dladdr(site, &object))
    return true;
  const std::string name = std::filesystem::path(object.dli_fname).filename();
  constexpr const char *system[] = {"libc.so",    "libm.so",    "ld-linux",    "linux-vdso",
                                    "libstdc++.", "libgomp.so", "libgfortran."};
  return std::ranges::any_of(system, [&](const char *start) { return name.starts_with(start); });
}

} // namespace

Stack Stack::here() {
  Stack stack;
  _Unwind_Backtrace(
      [](_Unwind_Context *frame, void *argument) {
        auto &self = *static_cast<Stack *>(argument);
        int was_interrupted = 0;
        const auto address = _Unwind_GetIPInfo(frame, &was_interrupted);
        if (was_interrupted)
          self.count_ = 0;
        if (address != 0) // A return address lies just past its call.
          self.frames_[self.count_++] = reinterpret_cast<Site>(address - !was_interrupted);
        return self.count_ < self.frames_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

std::size_t Stack::first_outside_library() const {
  const auto all = frames();
  return all.rend() - std::find_if(all.rbegin(), all.rend(), is_in_library);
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
  return is_in_library(return_address) ? Stack::here().program_site()
                                       : static_cast<const char *>(return_address) - 1;
}

Site site_of_caller() { return Entry::site() ? Entry::site() : Stack::here().program_site(); }

} // namespace weft::diagnose
