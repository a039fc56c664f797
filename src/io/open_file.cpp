#include "io/open_file.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

namespace weft::io {
namespace {

Descriptor open_in_place(const std::filesystem::path &path, int flags) {
  const auto attempt = [&](int more) {
    return TEMP_FAILURE_RETRY(open(path.c_str(), flags | more | O_CLOEXEC, 0666));
  };
  // Opening a pipe would otherwise wait for its other end.
  int file = attempt(O_NONBLOCK);
  if (file < 0 && errno == ENOENT) {
    // NFS remembers that a name was absent, until opening the folder shows it to have changed.
    const Descriptor folder(
        open((path.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    file = attempt(O_NONBLOCK);
  }
  if (file < 0 && errno == EAGAIN) // A file server has a lease on it, and is now giving that up.
    file = attempt(0);
  return Descriptor(or_throw(file));
}

} // namespace

bool OpenFile::succeeds(long result) {
  if (result < 0 && error_ == 0)
    error_ = errno;
  return result >= 0;
}

void OpenFile::note(const Failure &failure) {
  error_ = failure.error;
  if (*failure.what() != '\0')
    report(fmt::format("cannot {} {}", mode_ == Mode::replace ? "replace" : "open", path_),
           failure.what());
}

OpenFile::OpenFile(std::string path, Mode mode, Role role, std::uint64_t token)
    : path_(std::move(path)), mode_(mode), token_(token) {
  try {
    const Descriptor file = open_as(role);
    struct stat status {};
    or_throw(fstat(file.get(), &status));
    if (S_ISDIR(status.st_mode))
      throw Failure(EISDIR);
    if (mode != Mode::replace)
      token_ = status.st_ino;
    if (role == Role::other && token_ != token)
      throw Failure(EINVAL, "this PE finds another file by that name than the first I/O PE did");
    if (std::error_code ignored; S_ISREG(status.st_mode))
      folder_ = std::filesystem::canonical(path_, ignored).parent_path();
    size_at_open_ = status.st_size;
    block_size_ = status.st_blksize;
    file_ = KeptDescriptor(file);
  } catch (const Failure &failure) {
    note(failure);
  } catch (const Error &) {
    error_ = EMFILE;
  }
}

Descriptor OpenFile::open_as(Role role) {
  if (mode_ == Mode::read)
    return open_in_place(path_, O_RDONLY);
  if (mode_ == Mode::update)
    return open_in_place(path_, role == Role::other ? O_RDWR : O_RDWR | O_CREAT);
  if (role == Role::other)
    return open_in_place(Replacement(path_.c_str(), token_).temporary(), O_RDWR);
  return replacement_.emplace(path_.c_str(), token_).create(role == Role::first);
}

void OpenFile::write(std::uint64_t offset, Bytes data) {
  for (std::size_t done = 0; done < data.size() && error_ == 0;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(file_.get(), &data[done], data.size() - done, offset + done));
    if (count == 0)
      error_ = ENOSPC;
    else if (succeeds(count))
      done += count;
    end_of_writes_ = std::max(end_of_writes_, offset + done);
  }
}

std::size_t OpenFile::read(std::uint64_t offset, MutableBytes into) {
  std::size_t done = 0;
  while (done < into.size() && error_ == 0) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file_.get(), &into[done], into.size() - done, offset + done));
    if (count == 0 && offset + done < end_of_writes_) // Something has cut the file short.
      error_ = EIO;
    if (!succeeds(count) || count == 0)
      break;
    done += count;
  }
  return done;
}

void OpenFile::flush(bool durably) {
  if (mode_ == Mode::read || error_ != 0)
    return;
  if (const int copy = durably ? -1 : fcntl(file_.get(), F_DUPFD_CLOEXEC, 0); copy >= 0)
    succeeds(::close(copy));
  else if (const int result = fsync(file_.get()); result == 0 || errno != EINVAL) // As on a device.
    succeeds(result);
}

void OpenFile::close(bool commits) {
  try {
    if (commits && replacement_ && error_ == 0)
      replacement_->commit(file_.get());
  } catch (const Failure &failure) {
    note(failure);
  }
  file_ = {}; // First, or NFS would keep the removed file under yet another name.
  replacement_.reset();
}

int OpenFile::settle() {
  if (replacement_) {
    report("unclosed file", fmt::format("{} is left as it was, since shmemx_file_close was never "
                                        "called (in C++, close())",
                                        path_));
    replacement_.reset();
    has_reported_loss_ = true;
    error_ = ECANCELED;
  } else if (mode_ == Mode::update && !file_.is_empty()) {
    flush(false);
    if (error_ != 0 && !std::exchange(has_reported_loss_, true))
      report("unclosed file", fmt::format("{} lacks some of what was written to it: {}", path_,
                                          std::strerror(error_)));
  }
  return has_reported_loss_ ? error_ : 0;
}

} // namespace weft::io
