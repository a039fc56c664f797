#include "memory/shared_file.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "memory/fork.hpp"
#include "memory/mapping.hpp"
#include "memory/system_sizes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cerrno>

namespace weft::memory {
namespace {

SharedFile *own_file = nullptr;

// mincore takes a page that has been swapped out for a hole.
PrivateVector<MutableBytes> resident_runs(MutableBytes range) {
  const std::size_t page = page_size();
  const MutableBytes pages = pages_around(range);
  PrivateVector<unsigned char> is_resident(pages.size() / page);
  struct sysinfo host {};
  if (mincore(pages.data(), pages.size(), is_resident.data()) != 0 || sysinfo(&host) != 0 ||
      host.freeswap < host.totalswap)
    return {range};

  PrivateVector<MutableBytes> runs;
  for (std::size_t i = 0; i < is_resident.size(); ++i) {
    if (!(is_resident[i] & 1))
      continue;
    std::byte *begin = std::max(pages.data() + i * page, range.data());
    std::byte *end = std::min(pages.data() + (i + 1) * page, range.data() + range.size());
    if (i > 0 && is_resident[i - 1] & 1)
      runs.back() = {runs.back().data(), end};
    else
      runs.emplace_back(begin, end);
  }
  return runs;
}

} // namespace

SharedFile::SharedFile()
    : fd_(Descriptor(check_system(memfd_create("weft", MFD_CLOEXEC), "create shared memory"))) {
  privatise_on_fork(*this);
}

SharedFile::~SharedFile() {
  if (own_file == this)
    own_file = nullptr;
}

SharedFile &SharedFile::own() {
  if (!own_file)
    own_file = new SharedFile;
  return *own_file;
}

bool SharedFile::forget_if_lost() {
  if (own_file && !own_file->is_open())
    own_file = nullptr;
  return !own_file;
}

std::size_t SharedFile::size_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

std::size_t SharedFile::extend(std::size_t bytes, std::size_t alignment) {
  const std::size_t offset = round_up(size_, alignment);
  // Past the limit, ftruncate would kill the process.
  if (offset + bytes > size_limit())
    throw Error("symmetric memory needs a file of {}, but ulimit -f allows {}",
                format_size(offset + bytes), format_size(size_limit()));
  check_system(ftruncate(fd(), static_cast<off_t>(offset + bytes)), "grow shared memory");
  size_ = offset + bytes;
  return offset;
}

// A raw system call, because AddressSanitizer would object to reading between variables.
void SharedFile::write(Bytes bytes, std::size_t offset) {
  while (!bytes.empty()) {
    const long written = check_system(
        syscall(SYS_pwrite64, fd(), bytes.data(), bytes.size(), offset), "copy global variables");
    bytes = bytes.subspan(written);
    offset += written;
  }
}

// Nothing uses the file's position, and each lseek's result is its own, so threads may share it.
std::optional<SharedFile::Run> SharedFile::next_committed(std::size_t begin,
                                                          std::size_t end) const {
  const int file = fd_.if_open();
  const std::size_t data = lseek(file, static_cast<off_t>(begin), SEEK_DATA);
  if (data >= end) // As -1 is, for no more data.
    return std::nullopt;
  return Run{data, std::min<std::size_t>(lseek(file, static_cast<off_t>(data), SEEK_HOLE), end)};
}

// Under gVisor, for one, SEEK_DATA fails whether or not there is data.
bool SharedFile::shows_holes() const {
  return lseek(fd_.if_open(), 0, SEEK_DATA) >= 0 || errno == ENXIO;
}

PrivateVector<MutableBytes> SharedFile::touched_in(const Part &part) const {
  PrivateVector<MutableBytes> runs;
  if (!is_open() && part.is_heap) // Then the heap holds no blocks, or the job is ending.
    return runs;
  if (!shows_holes())
    return resident_runs(part.pages);
  std::size_t at = part.offset;
  while (const auto run = next_committed(at, part.offset + part.pages.size())) {
    runs.push_back(part.pages.subspan(run->begin - part.offset, run->end - run->begin));
    at = run->end;
  }
  return runs;
}

bool SharedFile::punch(std::size_t offset, std::size_t bytes) {
  return TEMP_FAILURE_RETRY(fallocate(fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                      static_cast<off_t>(offset), static_cast<off_t>(bytes))) == 0;
}

void SharedFile::note_use(Bytes block) {
  for (auto &[part, used] : copied_)
    if (encloses(part.pages, block)) {
      const std::size_t end = offset_in(part.pages, block.data()) + block.size();
      used = std::max(used.load(), round_up(end, page_size()));
    }
}

PrivateVector<SharedFile::Part> SharedFile::parts_in_use() const {
  PrivateVector<Part> parts;
  for (const auto &[part, used] : copied_)
    if (used > 0)
      parts.push_back({part.pages.first(used), part.offset, part.is_heap});
  return parts;
}

} // namespace weft::memory
