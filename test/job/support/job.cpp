#include "job.hpp"

#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>

namespace job {

bool shares_memory_with(int pe) {
  const char *setting = std::getenv("WEFT_TEST_HOSTS");
  const int hosts = setting != nullptr ? std::stoi(setting) : 1;
  return pe * hosts / n_pes() == me() * hosts / n_pes();
}

bool pins_memory() { return std::getenv("WEFT_TEST_PINS") != nullptr; }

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

void in_threads(const std::function<void(int thread)> &work) {
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int thread = 0; thread < threads; thread++)
    running.emplace_back(work, thread);
  for (std::thread &thread : running)
    thread.join();
}

void dawdle() { usleep(5000); }

} // namespace job
