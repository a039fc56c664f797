// The one anonymous file that holds all that a PE shares with its neighbours. A memfd ignores a
// small /dev/shm, and leaves nothing behind however the job ends.
#pragma once

#include "base/kept_descriptor.hpp"
#include "base/types.hpp"
#include "memory/private_pages.hpp"

#include <atomic>
#include <list>
#include <optional>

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

  // Gives pages back to the system. They read as zero afterwards. Returns false, and changes
  // nothing, where the kernel or a sandbox does not allow that.
  bool punch(std::size_t offset, std::size_t bytes);

  // The unbroken runs of a part's bytes that take memory, in order. Where holes cannot be told from
  // data, they cover more than has been touched.
  PrivateVector<MutableBytes> touched_in(const Part &part) const;

  // A forked child gets a private copy of each part that is named here. Of a heap it gets only the
  // beginning, as far as note_use() has reached: the rest is far larger than memory, and a kernel
  // that does not overcommit would refuse it.
  void copy_on_fork(Part part) { copied_.emplace_back(part); }
  void note_use(Bytes block); // Any thread may call it, but only one at a time for each heap.
  PrivateVector<Part> parts_in_use() const;

private:
  struct Run {
    std::size_t begin;
    std::size_t end;
  };
  std::optional<Run> next_committed(std::size_t begin, std::size_t end) const;

  struct Copied {
    explicit Copied(Part part) : part(part), used(part.is_heap ? 0 : part.pages.size()) {}
    const Part part;
    std::atomic<std::size_t> used;
  };

  SharedFile();
  bool shows_holes() const;

  KeptDescriptor fd_;
  std::size_t size_ = header_size;
  std::list<Copied> copied_;
};

} // namespace weft::memory
