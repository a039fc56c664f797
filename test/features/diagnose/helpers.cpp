// Calls made by a helper function and by lambdas. The tests find a line by its @mark.
#include <shmem.h>

#include <functional>

namespace {

long word;

void helper() {
  shmem_p(&word, 1L, 0); // @helper
  shmem_fence();
}

} // namespace

int main() {
  shmem_init();
  helper(); // @once
  for (int i = 0; i < 3; ++i)
    helper(); // @thrice
  const std::function<void()> stored = [] {
    shmem_atomic_inc(&word, 0); // @stored
    shmem_fence();
  };
  stored();
  [](auto *variable) {
    shmem_atomic_fetch(variable, 0); // @generic
  }(&word);
  shmem_finalize();
}
