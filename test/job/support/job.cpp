#include "job.hpp"

#include <cstdlib>
#include <string>
#include <unistd.h>

namespace job {

bool shares_memory_with(int pe) {
  const char *setting = std::getenv("WEFT_TEST_HOSTS");
  const int hosts = setting != nullptr ? std::stoi(setting) : 1;
  return pe * hosts / n_pes() == me() * hosts / n_pes();
}

long sum_over_pes(long value) {
  static long mine;
  mine = value;
  shmem_barrier_all();
  long sum = 0;
  for (int pe = 0; pe < n_pes(); pe++)
    sum += shmem_long_g(&mine, pe);
  shmem_barrier_all();
  return sum;
}

void dawdle() { usleep(5000); }

} // namespace job
