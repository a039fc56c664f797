#include "memory/shared_file.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "memory/fork.hpp"
#include "memory/system_sizes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

namespace weft::memory {
namespace {

SharedFile *own_file = nullptr;

// mincore takes a page that has been swapped out for a hole.
PrivateVector<MutableBytes> resident_runs(MutableBytes pages) {
  const std::size_t page = page_size();
  PrivateVector<unsigned char> is_resident(pages.size() / page);
  struct sysinfo host {};
  if (mincore(pages.data(), pages.size(), is_resident.data()) != 0 || sysinfo(&host) != 0 ||
      host.freeswap < host.totalswap)
    return {pages};
  PrivateVector<MutableBytes> runs;
  for (std::size_t i = 0; i < is_resident.size(); ++i)
    if (is_resident[i] & 1)
      runs.push_back(pages.subspan(i * page, page));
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

std::size_t SharedFile::committed() const {
  struct stat status {};
  fstat(fd_.if_open(), &status);
  return status.st_blocks * S_BLKSIZE;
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

PrivateVector<MutableBytes> SharedFile::touched_in(const Part &part) const {
  PrivateVector<MutableBytes> runs;
  if (!is_open()) // Then the heap holds no blocks, or the job is ending.
    return part.is_heap ? runs : resident_runs(part.pages);
  std::size_t at = part.offset;
  while (const auto run = next_committed(at, part.offset + part.pages.size())) {
    runs.push_back(part.pages.subspan(run->begin - part.offset, run->end - run->begin));
    at = run->end;
  }
  return runs;
}

void SharedFile::punch(std::size_t offset, std::size_t bytes) {
  check_system(TEMP_FAILURE_RETRY(fallocate(fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                            static_cast<off_t>(offset), static_cast<off_t>(bytes))),
               "release symmetric memory");
}

} // namespace weft::memory
