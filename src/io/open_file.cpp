#include "io/open_file.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace weft::io {
namespace {

// Opening a pipe would otherwise wait for its other end.
constexpr int usual_flags = O_CLOEXEC | O_NONBLOCK;
constexpr mode_t before_umask = 0666;

} // namespace

bool OpenFile::succeeds(long result) {
  if (result < 0 && error_ == 0)
    error_ = errno;
  return result >= 0;
}

OpenFile::OpenFile(const char *path, Mode mode, Role role, std::uint64_t token) : mode_(mode) {
  const int access = mode == Mode::read ? O_RDONLY : O_RDWR | (role == Role::other ? 0 : O_CREAT);
  const Descriptor file = mode == Mode::replace
                              ? open_replacement(path, role, token)
                              : Descriptor(open(path, access | usual_flags, before_umask));
  struct stat status {};
  if (!succeeds(file.get()) || !succeeds(fstat(file.get(), &status)))
    return;
  error_ = S_ISDIR(status.st_mode) ? EISDIR : 0;
  size_at_open_ = status.st_size;
  try {
    file_ = KeptDescriptor(file);
  } catch (const Error &) {
    error_ = EMFILE;
  }
}

Descriptor OpenFile::open_replacement(const char *path, Role role, std::uint64_t token) {
  // What a symbolic link leads to is replaced, and the program may change its folder meanwhile.
  std::error_code failure;
  replaced_ = std::filesystem::absolute(path, failure);
  if (!failure)
    replaced_ = std::filesystem::weakly_canonical(replaced_, failure);
  struct stat old {};
  const bool exists = stat(replaced_.c_str(), &old) == 0;
  if (failure)
    error_ = failure.value();
  else if (exists ? S_ISDIR(old.st_mode) : !replaced_.has_filename())
    error_ = EISDIR;
  else if (exists && !S_ISREG(old.st_mode))
    error_ = EINVAL;
  else if (exists)
    succeeds(faccessat(AT_FDCWD, replaced_.c_str(), W_OK, AT_EACCESS));
  if (error_ != 0)
    return {};

  const std::filesystem::path folder = replaced_.parent_path();
  temporary_ = folder / fmt::format(".weft-{:016x}", token);
  if (role == Role::other)
    return Descriptor(open(temporary_.c_str(), O_RDWR | usual_flags));

  // A file with no name vanishes with a killed job. NFS has none, and others could not open it.
  Descriptor file(role == Role::only
                      ? open(folder.c_str(), O_TMPFILE | O_RDWR | usual_flags, before_umask)
                      : -1);
  if (!file) {
    file =
        Descriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | usual_flags, before_umask));
    owns_temporary_ = succeeds(file.get());
  }
  if (file && exists)
    fchmod(file.get(), old.st_mode & 0777);
  return file;
}

OpenFile::~OpenFile() {
  if (owns_temporary_)
    unlink(temporary_.c_str());
}

void OpenFile::write(std::uint64_t offset, Bytes data) {
  const int file = file_.get();
  for (std::size_t done = 0; done < data.size() && error_ == 0;)
    if (const ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(file, &data[done], data.size() - done, offset + done));
        succeeds(count))
      done += count;
}

std::size_t OpenFile::read(std::uint64_t offset, MutableBytes into) {
  const int file = file_.get();
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file, &into[done], into.size() - done, offset + done));
    if (!succeeds(count) || count == 0)
      break;
    done += count;
  }
  return done;
}

void OpenFile::flush(bool durably) {
  if (mode_ == Mode::read || error_ != 0)
    return;
  if (durably) {
    if (const int result = fsync(file_.get()); result == 0 || errno != EINVAL) // As on a device.
      succeeds(result);
  } else if (const int copy = fcntl(file_.get(), F_DUPFD_CLOEXEC, 0); copy >= 0) {
    succeeds(close(copy));
  }
}

void OpenFile::commit() {
  if (!owns_temporary_)
    owns_temporary_ =
        succeeds(linkat(AT_FDCWD, fmt::format("/proc/thread-self/fd/{}", file_.get()).c_str(),
                        AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW));
  if (error_ != 0 || !succeeds(rename(temporary_.c_str(), replaced_.c_str())))
    return;
  owns_temporary_ = false;
  // The new name, too, should outlast a crash. The file is in place whether or not this works.
  fsync(Descriptor(open(replaced_.parent_path().c_str(), O_RDONLY | O_CLOEXEC)).get());
}

} // namespace weft::io
