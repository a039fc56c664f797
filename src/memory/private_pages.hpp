// Memory that is never symmetric. malloc's may be: a program's own allocator can hand out globals.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <new>
#include <vector>

namespace weft::memory {

// `new` gives each object of a derived class a mapping of its own.
struct InPrivatePages {
  // NOLINTNEXTLINE(misc-new-delete-overloads): its match is the sized form.
  static void *operator new(std::size_t size) {
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? throw std::bad_alloc() : pages;
  }
  // A raw system call: libfabric may hook munmap with a lock, which a forked child can find held.
  static void operator delete(void *pages, std::size_t size) { syscall(SYS_munmap, pages, size); }
};

template <class T>
struct PrivateAllocator {
  using value_type = T;

  PrivateAllocator() = default;
  template <class Other>
  explicit PrivateAllocator(PrivateAllocator<Other>) {}
  bool operator==(const PrivateAllocator &) const = default;

  T *allocate(std::size_t count) {
    return static_cast<T *>(InPrivatePages::operator new(count * sizeof(T)));
  }
  void deallocate(T *array, std::size_t count) {
    InPrivatePages::operator delete(array, count * sizeof(T));
  }
};

template <class T>
using PrivateVector = std::vector<T, PrivateAllocator<T>>;

} // namespace weft::memory
