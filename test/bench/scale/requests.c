/* PE 0 prints the nanoseconds for each of COUNT things that are under way at once, on 2 PEs.
 *
 *   requests messages|receives|collectives COUNT
 */
#define _POSIX_C_SOURCE 200809L
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST = 40000, MOST_TEAMS = 256 };

static long count, values[MOST], one = 1;
static shmemx_request_t requests[MOST];
static shmem_team_t teams[MOST_TEAMS];
static int other;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* Each leaves a 2 in every value. */
static void send_all(void) {
  for (long i = 0, two = 2; i < count; i++)
    shmemx_send(&two, sizeof two, other);
}

static void messages(void) {
  send_all();
  shmem_barrier_all();
  for (long i = 0; i < count; i++)
    shmemx_recv(&values[i], sizeof *values, other, NULL);
}

static void receives(void) {
  for (long i = 0; i < count; i++)
    requests[i] = shmemx_request_recv(&values[i], sizeof *values, other);
  shmem_barrier_all();
  send_all();
  shmemx_request_wait_all(requests, count, NULL);
}

static void collectives(void) {
  for (long i = 0; i < count; i++)
    requests[i] = shmemx_long_request_sum_reduce(teams[i % MOST_TEAMS], &values[i], &one, 1);
  shmemx_request_wait_all(requests, count, NULL);
}

int main(int argc, char **argv) {
  if (argc != 3 || (count = atol(argv[2])) > MOST)
    return EXIT_FAILURE;
  void (*round)(void) = strcmp(argv[1], "messages") == 0   ? messages
                        : strcmp(argv[1], "receives") == 0 ? receives
                                                           : collectives;
  shmem_init();
  other = 1 - shmem_my_pe();
  for (int i = 0; i < MOST_TEAMS; i++)
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &teams[i]);

  round();
  const long rounds = 1 + MOST / count;
  const double start = now();
  for (long i = 0; i < rounds; i++)
    round();
  if (other == 1)
    printf("%.0f\n", (now() - start) / (double)(rounds * count));
  shmem_finalize();
  return values[0] != 2 || values[count - 1] != 2;
}
