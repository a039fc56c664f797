// The one anonymous file that holds all that a PE shares with its neighbours. A memfd ignores a
// small /dev/shm, and leaves nothing behind however the job ends.
#pragma once

#include "base/descriptor.hpp"
#include "base/types.hpp"

#include <optional>
#include <vector>

namespace weft::memory {

// A program that was started with a standard stream closed must not print into shared memory.
Descriptor above_standard_streams(Descriptor file);

class SharedFile {
public:
  // Pages of this process that lie in the file.
  struct Part {
    MutableBytes pages;
    std::size_t offset;
  };

  // The file begins with room for its owner's description of it.
  static constexpr std::size_t header_size = 64_KiB;

  // This process's file, made on first use. It lasts as long as the process.
  static SharedFile &own();

  // The largest size that ulimit -f allows.
  static std::size_t size_limit();

  int fd() const { return fd_.get(); }
  std::size_t size() const { return size_; }

  // Lengthens the file, which commits no memory, and returns the offset of the new bytes.
  std::size_t extend(std::size_t bytes, std::size_t alignment);

  // Gives pages back to the system. They read as zero afterwards.
  void punch(std::size_t offset, std::size_t bytes);

  // The bytes that take memory: how many, and the first unbroken run of them within a range.
  struct Run {
    std::size_t begin;
    std::size_t end;
  };
  std::size_t committed() const;
  std::optional<Run> next_committed(std::size_t begin, std::size_t end) const;

  // A forked child gets a private copy of each part that is named here.
  void copy_on_fork(Part part) { parts_.push_back(part); }
  const std::vector<Part> &parts() const { return parts_; }

private:
  SharedFile();

  pid_t owner_ = getpid();
  Descriptor fd_;
  std::size_t size_ = header_size;
  std::vector<Part> parts_;
};

} // namespace weft::memory
