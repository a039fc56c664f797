// The copy is taken before the fork: in the child it would race with the parent's next writes.
// These handlers are registered first, so the copy is the last step before a fork, and putting it
// in place is the first step after.
#include "memory/fork.hpp"

#include "base/error.hpp"
#include "memory/mapping.hpp"

#include <pthread.h>
#include <sys/syscall.h>

#include <algorithm>

namespace weft::memory {
namespace {

const SharedFile *shared = nullptr; // Null in a child, whose memory is private already.
thread_local std::vector<Mapping> *copies = nullptr;

// Reads only the pages that were ever touched. Empty if there is no memory for them.
Mapping copy_of(const SharedFile::Part &part) {
  Mapping copy = Mapping::anonymous(part.pages.size(), PROT_READ | PROT_WRITE);
  const std::size_t end = part.offset + copy.size();
  for (std::size_t at = part.offset; const auto run = shared->next_committed(at, end);) {
    const long got = syscall(SYS_pread64, shared->fd(), copy.data() + (run->begin - part.offset),
                             run->end - run->begin, run->begin);
    if (got <= 0)
      return {};
    at = run->begin + got;
  }
  return copy;
}

void before_fork() {
  if (!shared)
    return;
  copies = new std::vector<Mapping>;
  for (const SharedFile::Part &part : shared->parts())
    copies->push_back(copy_of(part));
}

void in_parent() { delete std::exchange(copies, nullptr); }

void in_child() {
  if (!shared)
    return;
  for (std::size_t i = 0; i < copies->size(); ++i)
    if (!(*copies)[i].move_over(shared->parts()[i].pages)) {
      report("fork", "there is no memory for the child's copy of the symmetric data");
      _exit(1);
    }
  // The child must not keep the parent's memory alive.
  close(std::exchange(shared, nullptr)->fd());
  delete std::exchange(copies, nullptr);
}

} // namespace

void privatise_on_fork(const SharedFile &file) {
  shared = &file;
  [[maybe_unused]] static const int once = pthread_atfork(before_fork, in_parent, in_child);
}

} // namespace weft::memory
