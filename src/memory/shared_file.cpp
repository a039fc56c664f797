#include "memory/shared_file.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "memory/fork.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace weft::memory {

Descriptor above_standard_streams(Descriptor file) {
  if (file.get() > STDERR_FILENO)
    return file;
  return Descriptor(check_system(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
                                 "keep a descriptor for shared memory"));
}

SharedFile::SharedFile()
    : fd_(above_standard_streams(
          Descriptor(check_system(memfd_create("weft", MFD_CLOEXEC), "create shared memory")))) {
  privatise_on_fork(*this);
}

SharedFile &SharedFile::own() {
  static SharedFile *file = nullptr;
  if (!file || file->owner_ != getpid()) // A child that was forked before init may become the PE.
    file = new SharedFile;
  return *file;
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

std::size_t SharedFile::committed() const {
  struct stat status {};
  fstat(fd(), &status);
  return status.st_blocks * S_BLKSIZE;
}

// Nothing uses the file's position, and each lseek's result is its own, so threads may share it.
std::optional<SharedFile::Run> SharedFile::next_committed(std::size_t begin,
                                                          std::size_t end) const {
  const std::size_t data = lseek(fd(), static_cast<off_t>(begin), SEEK_DATA);
  if (data >= end) // As -1 is, for no more data.
    return std::nullopt;
  return Run{data, std::min<std::size_t>(lseek(fd(), static_cast<off_t>(data), SEEK_HOLE), end)};
}

void SharedFile::punch(std::size_t offset, std::size_t bytes) {
  check_system(TEMP_FAILURE_RETRY(fallocate(fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                            static_cast<off_t>(offset), static_cast<off_t>(bytes))),
               "release symmetric memory");
}

} // namespace weft::memory
