#include "cache.hpp"

#include "base/descriptor.hpp"

#include <fcntl.h>

#include <algorithm>
#include <vector>

namespace strict::cache {
namespace {

struct Entry {
  Bytes range;
  std::uint64_t key;
};
auto &entries = *new std::vector<Entry>; // Never destroyed, as the regions are not.

// The real cache intercepts munmap and madvise. Both leave pages absent from the page table.
bool has_lost_pages(const Entry &entry) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const auto start = reinterpret_cast<std::uintptr_t>(entry.range.data());
  std::vector<std::uint64_t> states((start + entry.range.size() - 1) / page - start / page + 1);
  const weft::Descriptor map(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  require(pread(map.get(), states.data(), 8 * states.size(), static_cast<off_t>(start / page * 8)) >
              0,
          "cannot read the page table");
  return std::ranges::any_of(states, [](std::uint64_t state) { return state >> 62 == 0; });
}

} // namespace

std::optional<std::uint64_t> key_of(Bytes range) {
  std::erase_if(entries, has_lost_pages);
  for (const Entry &entry : entries)
    if (encloses(entry.range, range))
      return entry.key;
  return std::nullopt;
}

void add(Bytes range, std::uint64_t key) { entries.push_back({range, key}); }

} // namespace strict::cache
