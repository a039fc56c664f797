#include "memory/globals.hpp"

#include "base/error.hpp"
#include "base/threads.hpp"
#include "memory/executable.hpp"
#include "memory/fork.hpp"
#include "memory/mapping.hpp"
#include "memory/shared_file.hpp"

#include <fcntl.h>

#include <algorithm>

namespace weft::memory {
namespace {

constinit GlobalsLayout layout;

// Copies only the zero-initialised pages that have been touched, so a huge array costs nothing.
void copy_touched_pages(Bytes pages, SharedFile &file, std::size_t offset) {
  constexpr std::uint64_t present_or_swapped = 3ULL << 62;
  const Descriptor pagemap(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const std::size_t page = page_size();
  const std::size_t first = reinterpret_cast<std::uintptr_t>(pages.data()) / page;

  std::array<std::uint64_t, 2048> entries{};
  for (std::size_t done = 0, total = pages.size() / page; done < total; done += entries.size()) {
    const std::size_t count = std::min(entries.size(), total - done);
    if (pread(pagemap.get(), entries.data(), count * 8, static_cast<off_t>((first + done) * 8)) !=
        static_cast<ssize_t>(count * 8))
      entries.fill(present_or_swapped);
    for (std::size_t i = 0; i < count; ++i)
      if (const std::size_t at = (done + i) * page; entries[i] & present_or_swapped)
        file.write(pages.subspan(at, page), offset + at);
  }
}

// Returns the offset in the file of the range's first byte.
std::size_t move_to_file(const WritableRange &range, SharedFile &file) {
  const MutableBytes pages = pages_around(range.bytes);
  const std::size_t initialised = pages_around(range.bytes.first(range.from_file)).size();
  const std::size_t offset = file.extend(pages.size(), page_size());

  file.write(pages.first(initialised), offset);
  copy_touched_pages(pages.subspan(initialised), file, offset + initialised);
  if (mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.fd(),
           static_cast<off_t>(offset)) == MAP_FAILED)
    throw_system_error("map global variables");
  file.copy_on_fork({pages, offset, false});
  return offset + (range.bytes.data() - pages.data());
}

} // namespace

void share_globals() {
  const std::vector<WritableRange> &ranges = executable().writable;
  for (std::size_t i = 0; i < ranges.size(); ++i)
    layout.sizes.variables[globals_segment + i] = ranges[i].bytes.size();
  layout.sizes.relocated = executable().relocated.size();
  try {
    for (std::size_t i = 0; i < ranges.size(); ++i)
      layout.file_offsets[globals_segment + i] = move_to_file(ranges[i], SharedFile::own());
    layout.sharing = Sharing::mapped;
  } catch (const Error &) {
    layout.sharing = Sharing::through_fabric; // Slower, but the program still runs.
  }
}

void share_globals_again() {
  if (!SharedFile::forget_if_lost() || layout.sharing != Sharing::mapped)
    return;
  if (program_threads().size() > 1) {
    layout.sharing = Sharing::through_fabric;
    return;
  }
  privatise_now();
  share_globals();
}

const GlobalsLayout &globals_layout() { return layout; }

} // namespace weft::memory
