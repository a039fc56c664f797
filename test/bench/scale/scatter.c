/* Every PE adds to random words of random PEs on other hosts, and PE 0 prints what that has cost.
 * It counts the packets on the loopback interface, so nothing else may use that.
 *
 *   scatter HOSTS
 */
#define _GNU_SOURCE
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { ADDS = 500000, WORDS = 1 << 13 };

static long processor_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long packets(void) {
  long count = 0;
  char line[256];
  FILE *devices = fopen("/proc/net/dev", "r");
  while (fgets(line, sizeof line, devices) && sscanf(line, " lo: %*d %ld", &count) != 1) {
  }
  fclose(devices);
  return count;
}

static long sockets(void) {
  long count = 0;
  struct stat status;
  for (int fd = 0; fd < 4096; fd++)
    count += fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
  return count;
}

int main(int argc, char **argv) {
  static long sums[2], most_sockets, pSync[2][SHMEM_REDUCE_SYNC_SIZE], work[2][64];
  shmem_init();
  const int me = shmem_my_pe(), n_pes = shmem_n_pes();
  const int per_host = n_pes / (argc > 1 ? atoi(argv[1]) : 2);
  const int next_host = me - me % per_host + per_host;
  long *table = shmem_calloc(WORDS, sizeof *table);

  shmem_barrier_all();
  const long packets_before = packets();
  shmem_barrier_all();
  sums[0] = -processor_ns();
  unsigned long state = me;
  for (long i = 0; i < ADDS; i++) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    const int pe = next_host + (int)((state >> 32) * (n_pes - per_host) >> 32);
    shmem_long_atomic_add(&table[(state >> 16) % WORDS], 1, pe < n_pes ? pe : pe - n_pes);
  }
  shmem_barrier_all();
  sums[0] += processor_ns();
  const double adds = (double)ADDS * n_pes;
  const double per_packet = adds / (double)(packets() - packets_before);

  most_sockets = sockets();
  for (int word = 0; word < WORDS; word++)
    sums[1] += table[word];
  shmem_long_sum_to_all(sums, sums, 2, 0, 0, n_pes, work[0], pSync[0]);
  shmem_long_max_to_all(&most_sockets, &most_sockets, 1, 0, 0, n_pes, work[1], pSync[1]);
  if (me == 0)
    printf("%.1f %.0f %ld\n", (double)sums[0] / adds, per_packet, most_sockets);
  shmem_finalize();
  return sums[1] != (long)ADDS * n_pes;
}
