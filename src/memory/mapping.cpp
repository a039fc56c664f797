#include "memory/mapping.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"

#include <sys/syscall.h>
#include <unistd.h>

namespace weft::memory {
namespace {

// At exit valgrind searches every mapping that is both readable and writable for pointers, which
// would commit gigabytes of unused heap. The processor lets a writable page be read in any case.
int file_protection() {
  static const bool is_under_valgrind =
      environment_variable("LD_PRELOAD").value_or("").find("vgpreload_") != std::string::npos;
  return is_under_valgrind ? PROT_WRITE : PROT_READ | PROT_WRITE;
}

} // namespace

Mapping Mapping::anonymous(std::size_t size, int protection, void *hint) {
  void *start = mmap(hint, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? Mapping() : Mapping({static_cast<std::byte *>(start), size});
}

Mapping Mapping::aligned(std::size_t size, std::size_t offset, std::size_t alignment) {
  const auto address = [](const Mapping &mapping) {
    return reinterpret_cast<std::uintptr_t>(mapping.data());
  };
  if (Mapping room = anonymous(size + alignment, PROT_NONE); room.data()) {
    const std::size_t lead = round_up(address(room) + offset, alignment) - offset - address(room);
    const MutableBytes whole = std::exchange(room.range_, {});
    const Mapping unused_before(whole.first(lead));
    const Mapping unused_after(whole.subspan(lead + size));
    return Mapping(whole.subspan(lead, size));
  }

  // ulimit -v leaves no room for padding. Ask for each aligned place below a free one in turn.
  const std::uintptr_t free_place = address(anonymous(size, PROT_NONE));
  for (auto anchor = round_down(free_place + offset, alignment); anchor > offset;
       anchor -= alignment) {
    Mapping room = anonymous(size, PROT_NONE, reinterpret_cast<void *>(anchor - offset));
    if (!room.data() || address(room) == anchor - offset)
      return room;
  }
  return {};
}

Mapping Mapping::of_file(int fd, std::size_t size, std::size_t offset, std::size_t alignment) {
  Mapping room = aligned(size, offset, alignment);
  if (!room.data() ||
      mmap(room.data(), size, file_protection(), MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
    throw_system_error(fmt::format("map {} of symmetric memory (see ulimit -v, or lower "
                                   "SHMEM_SYMMETRIC_SIZE)",
                                   format_size(size)));
  // A core dump would allocate and write every page, and a forked child is no part of the job.
  madvise(room.data(), size, MADV_DONTDUMP);
  madvise(room.data(), size, MADV_DONTFORK);
  return room;
}

// A raw system call: libfabric may hook mremap with a lock, which a forked child can find held.
bool Mapping::move_over(MutableBytes target) {
  const MutableBytes pages = std::exchange(range_, {});
  return syscall(SYS_mremap, pages.data(), pages.size(), target.size(),
                 MREMAP_MAYMOVE | MREMAP_FIXED, target.data()) != -1;
}

} // namespace weft::memory
