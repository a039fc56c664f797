// The library shares its table of descriptors with a program that may close any of them, as
// closefrom does, and then get the same numbers for files of its own. There are three defences:
//   - lasting descriptors have high numbers, which the program is slow to reuse;
//   - Weft checks that one of its own still leads to the same file, before each use;
//   - a tripwire ends the job, since PMIx and libfabric make no such check.
#pragma once

#include "base/descriptor.hpp"

#include <sys/types.h>

#include <vector>

namespace weft {

// The least number for a lasting descriptor. It is above the standard streams in any case.
int high_descriptor();

// Owns a descriptor for as long as the program leaves it open.
class KeptDescriptor {
public:
  KeptDescriptor() = default;
  explicit KeptDescriptor(const Descriptor &file, int least_number = high_descriptor());
  KeptDescriptor(KeptDescriptor &&other) noexcept { *this = std::move(other); }
  KeptDescriptor &operator=(KeptDescriptor &&other) noexcept;
  ~KeptDescriptor() { const Descriptor closing(if_open()); }

  // If the program has closed it, the first gives -1 and the second ends the job.
  int if_open() const;
  int get() const;

  bool is_empty() const { return fd_ < 0; }

private:
  int fd_ = -1;
  std::pair<dev_t, ino_t> file_{};
};

[[noreturn]] void fail_descriptor_closed();

// Occupies the low numbers for a scope, so that what a dependency opens meanwhile is high.
class LowDescriptorsTaken {
public:
  LowDescriptorsTaken();

private:
  std::vector<Descriptor> placeholders_;
};

} // namespace weft
