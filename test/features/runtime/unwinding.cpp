// Usage: unwinding SCENARIO
// PE 1 leaves the scope of shmem.hpp's objects while the others stay in it.
#include <shmem.hpp>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void throw_on_pe_1() {
  if (shmem::my_pe() == 1)
    throw std::runtime_error("bad input");
}

int fail_in_main() try {
  const shmem::runtime runtime;
  const shmem::symmetric_array<int> cells(4);
  const shmem::team team = shmem::team::world().split_color(0);
  const shmem::mutex lock;
  throw_on_pe_1();
  shmem::barrier_all();
  return 0;
} catch (const std::exception &error) {
  std::printf("caught %s\n", error.what());
  return 7;
}

// Each round needs the memory of the one before.
int recover() try {
  const shmem::runtime runtime;
  for (int round = 0; round < 4; ++round)
    try {
      const shmem::symmetric_array<char> most(600 << 10);
      throw_on_pe_1();
    } catch (const std::runtime_error &) {
      std::puts("recovered");
    }
  const shmem::symmetric_array<char> last(600 << 10);
  throw_on_pe_1();
  return 0;
} catch (const std::runtime_error &) {
  return 0;
}

int exit_globally() {
  std::atexit([] { std::puts("the first handler ran"); });
  static const shmem::runtime runtime;
  std::atexit([] {
    shmem::barrier_all();
    std::puts("a handler passed its barrier");
  });
  static const struct Holder {
    ~Holder() {
      cells = {};
      std::puts("a destructor ran to its end");
    }
    mutable shmem::symmetric_array<int> cells{4};
  } holder;
  if (shmem::my_pe() == 1)
    shmem_global_exit(5);
  shmem::barrier_all();
  std::fputs("main passed its barrier\n", stderr);
  std::_Exit(1);
}

} // namespace

int main(int, char **argv) {
  const std::string_view scenario = argv[1];
  return scenario == "fail" ? fail_in_main() : scenario == "recover" ? recover() : exit_globally();
}
