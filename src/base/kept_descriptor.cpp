#include "base/kept_descriptor.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/select.h>
#include <sys/stat.h>

#include <optional>

namespace weft {
namespace {

std::optional<std::pair<dev_t, ino_t>> file_of(int fd) {
  struct stat status {};
  if (fd < 0 || fstat(fd, &status) != 0)
    return std::nullopt;
  return {{status.st_dev, status.st_ino}};
}

} // namespace

// Past the 256 that old programs close in a loop, yet within the reach of a dependency's select.
int high_descriptor() { return sysconf(_SC_OPEN_MAX) >= FD_SETSIZE ? 300 : STDERR_FILENO + 1; }

KeptDescriptor::KeptDescriptor(const Descriptor &file, int least_number) {
  for (const int least : {least_number, STDERR_FILENO + 1})
    if (fd_ < 0)
      fd_ = fcntl(file.get(), F_DUPFD_CLOEXEC, least);
  file_ = file_of(check_system(fd_, "keep a descriptor (see ulimit -n)")).value_or(file_);
}

KeptDescriptor &KeptDescriptor::operator=(KeptDescriptor &&other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(file_, other.file_);
  return *this;
}

int KeptDescriptor::if_open() const { return file_of(fd_) == file_ ? fd_ : -1; }

int KeptDescriptor::get() const {
  if (if_open() < 0)
    fail_descriptor_closed();
  return fd_;
}

void fail_descriptor_closed() {
  fail("descriptors", "the program has closed file descriptors that Weft needs, as closefrom does; "
                      "close them before shmem_init, or in a forked child");
}

LowDescriptorsTaken::LowDescriptorsTaken() {
  Descriptor next(open("/", O_PATH | O_CLOEXEC));
  for (const int high = high_descriptor(); next && next.get() < high;) {
    placeholders_.push_back(std::move(next));
    next = Descriptor(fcntl(placeholders_.front().get(), F_DUPFD_CLOEXEC, 0));
  }
}

} // namespace weft
