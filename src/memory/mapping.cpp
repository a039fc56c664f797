#include "memory/mapping.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::memory {

Mapping Mapping::anonymous(std::size_t size, int protection) {
  void *start = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? Mapping() : Mapping({static_cast<std::byte *>(start), size});
}

Mapping Mapping::of_file(int fd, std::size_t size, std::size_t offset, std::size_t alignment) {
  const auto refuse = [&] {
    throw_system_error(fmt::format("map {} of symmetric memory (see ulimit -v, or lower "
                                   "SHMEM_SYMMETRIC_SIZE)",
                                   format_size(size)));
  };
  Mapping room = anonymous(size + alignment, PROT_NONE);
  if (!room.data())
    refuse();
  const auto anchor = reinterpret_cast<std::uintptr_t>(room.data()) + offset;
  const std::size_t lead = round_up(anchor, alignment) - anchor;
  if (mmap(room.data() + lead, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
      MAP_FAILED)
    refuse();

  const MutableBytes whole = std::exchange(room.range_, {});
  const Mapping unused_before(whole.first(lead));
  const Mapping unused_after(whole.subspan(lead + size));
  // A core dump would allocate and write every page, and a forked child is no part of the job.
  madvise(whole.data() + lead, size, MADV_DONTDUMP);
  madvise(whole.data() + lead, size, MADV_DONTFORK);
  return Mapping(whole.subspan(lead, size));
}

bool Mapping::move_over(MutableBytes target) {
  const MutableBytes pages = std::exchange(range_, {});
  return mremap(pages.data(), pages.size(), target.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
                target.data()) != MAP_FAILED;
}

} // namespace weft::memory
