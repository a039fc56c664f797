// A bug behind a C++ overload, in a variable whose name is mangled.
#include <shmem.h>

namespace grid {
long cells[4];
}

void send(const long *values) {
  shmem_put(grid::cells, values, 5, 0); // @generic
  shmem_quiet();
}

int main() {
  const long values[5] = {};
  shmem_init();
  send(values);
  shmem_finalize();
}
