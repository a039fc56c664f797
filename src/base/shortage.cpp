#include "base/shortage.hpp"

#include "base/descriptor.hpp"
#include "base/types.hpp"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>

namespace weft {

std::string_view shortage() {
  std::array<Descriptor, 4> files;
  for (Descriptor &file : files)
    if (!(file = Descriptor(eventfd(0, EFD_CLOEXEC))))
      return "this PE is close to its limit on open files (see ulimit -n)";

  constexpr std::size_t room = 32_MiB; // rxm's pools, which its first connection fills, take half.
  void *mapped = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return "this PE is close to its limit on memory (see ulimit -v)";
  munmap(mapped, room);
  return {};
}

void allow_more_open_files(long count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur + count, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

} // namespace weft
