// A work queue: PE 0 hands out ranges of numbers, and whoever is free counts the primes in them.
//
//   oshc++ -std=c++17 -O2 work_queue.cpp -o work_queue && oshrun -np 4 ./work_queue [LIMIT]
//
// Tasks and results are notified puts. A notice says that the data is in place and whose it is, so
// PE 0 scans no flags, however many workers there are.
#include <shmem.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

struct Task {
  long first, end;
};

enum Notice : uint64_t { task_ready, result_ready, no_more_work };
constexpr long task_size = 2000;

long count_primes(Task task) {
  long count = 0;
  for (long number = std::max(task.first, 2L); number < task.end; number++) {
    long factor = 2;
    while (factor * factor <= number && number % factor != 0)
      factor++;
    count += factor * factor > number;
  }
  return count;
}

class Queue {
public:
  long manage(long limit) {
    long next = 0, primes = 0;
    // Returns whether the worker has been given anything to do.
    const auto hand_out = [&](int worker) {
      const Task task{next, std::min(next + task_size, limit)};
      next = task.end;
      const bool is_work = task.first < task.end;
      shmem::put_notify(task_.data(), std::array{task}, is_work ? task_ready : no_more_work,
                        worker);
      return is_work;
    };

    int busy = 0;
    for (int worker = 1; worker < shmem::n_pes(); worker++)
      busy += hand_out(worker);
    while (busy > 0) {
      const int worker = shmem::wait_for_notice().pe;
      primes += results_[worker];
      busy -= !hand_out(worker);
    }
    return primes + count_primes({next, limit}); // All of them, if there are no workers.
  }

  void work() {
    while (shmem::wait_for_notice().id == task_ready)
      shmem::put_notify(&results_[shmem::my_pe()], std::array{count_primes(task_[0])}, result_ready,
                        0);
  }

private:
  shmem::symmetric_array<Task> task_{1};
  shmem::symmetric_array<long> results_{static_cast<std::size_t>(shmem::n_pes())};
};

} // namespace

int main(int argc, char **argv) try {
  const long limit = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1000000;
  if (limit < 1) {
    std::fprintf(stderr, "usage: %s [LIMIT], with a limit of at least 1\n", argv[0]);
    return EXIT_FAILURE;
  }
  const shmem::runtime runtime;
  Queue queue;
  if (shmem::my_pe() == 0)
    std::printf("There are %ld primes below %ld.\n", queue.manage(limit), limit);
  else
    queue.work();
} catch (const std::bad_alloc &) {
  std::fprintf(stderr, "The queue does not fit the symmetric heap.\n");
  return EXIT_FAILURE;
}
