// The one anonymous file that holds all that a PE shares with its neighbours. A memfd ignores a
// small /dev/shm, and leaves nothing behind however the job ends.
#pragma once

#include "base/kept_descriptor.hpp"
#include "base/types.hpp"
#include "memory/private_pages.hpp"

#include <optional>
#include <vector>

namespace weft::memory {

class SharedFile {
public:
  // Pages of this process that lie in the file.
  struct Part {
    MutableBytes pages;
    std::size_t offset;
    bool is_heap = true;
  };

  // The file begins with room for its owner's description of it.
  static constexpr std::size_t header_size = 64_KiB;

  // This process's file, made on first use. Only a forked child destroys it.
  static SharedFile &own();
  ~SharedFile();

  // Returns true in such a child, or if the program has closed the file. own() then makes another.
  static bool forget_if_lost();

  // The largest size that ulimit -f allows.
  static std::size_t size_limit();

  bool is_open() const { return fd_.if_open() >= 0; }
  int fd() const { return fd_.get(); } // Ends the job unless it is open.
  std::size_t size() const { return size_; }

  // Lengthens the file, which commits no memory, and returns the offset of the new bytes.
  std::size_t extend(std::size_t bytes, std::size_t alignment);

  void write(Bytes bytes, std::size_t offset);

  // Gives pages back to the system. They read as zero afterwards.
  void punch(std::size_t offset, std::size_t bytes);

  // The bytes that take memory: how many, and the first unbroken run of them within a range.
  struct Run {
    std::size_t begin;
    std::size_t end;
  };
  std::size_t committed() const;
  std::optional<Run> next_committed(std::size_t begin, std::size_t end) const;

  // The same runs within a part, in order. They are found even if the file has been closed.
  PrivateVector<MutableBytes> touched_in(const Part &part) const;

  // A forked child gets a private copy of each part that is named here.
  void copy_on_fork(Part part) { parts_.push_back(part); }
  const std::vector<Part> &parts() const { return parts_; }

private:
  SharedFile();

  KeptDescriptor fd_;
  std::size_t size_ = header_size;
  std::vector<Part> parts_;
};

} // namespace weft::memory
