/* Usage: connections SCENARIO
 * Patterns of traffic between hosts. Each PE prints how many sockets it holds afterwards. */
#define _GNU_SOURCE
#include "../support/scenario.h"
#include "sockets.h"

#include <shmemx.h>

enum { words = 8 * 1024 };

static int me, n_pes;
static long block[words];

static long value_of(int from, int to, int word) { return (from * 1000L + to) * words + word; }

static void fill(long *dest, int from, int to) {
  for (int word = 0; word < words; word++)
    dest[word] = value_of(from, to, word);
}

static void check(const long *got, int from, int to) {
  for (int word = 0; word < words; word++)
    CHECK(got[word] == value_of(from, to, word));
}

static void add_caller(const void *payload, size_t size, int from, void *sum) {
  CHECK(size == sizeof from && memcmp(payload, &from, size) == 0);
  *(long *)sum += from;
}

/* Every PE takes the others in the same order, so all want a connection to the first few. */
static void dense(void) {
  long *inbox = shmem_malloc(n_pes * sizeof block);
  long *outbox = shmem_malloc(n_pes * sizeof block);
  for (int pe = 0; pe < n_pes; pe++) {
    fill(&outbox[(long)pe * words], me, pe);
    shmem_long_put_nbi(&inbox[(long)me * words], &outbox[(long)pe * words], words, pe);
  }
  shmem_barrier_all();
  for (int pe = 0; pe < n_pes; pe++) {
    check(&inbox[(long)pe * words], pe, me);
    CHECK(shmem_long_g(&outbox[(long)me * words + 1], pe) == value_of(pe, me, 1));
  }

  long sum = 0;
  const int handler = shmemx_call_register(add_caller, &sum);
  for (int pe = 0; pe < n_pes; pe++)
    shmemx_call(handler, &me, sizeof me, pe);
  shmemx_call_barrier();
  CHECK(sum == n_pes * (n_pes - 1L) / 2);

  memset(inbox, 0, n_pes * sizeof block);
  shmem_barrier_all();
  CHECK(shmem_long_alltoall(SHMEM_TEAM_WORLD, inbox, outbox, words) == 0);
  for (int pe = 0; pe < n_pes; pe++)
    check(&inbox[(long)pe * words], pe, me);
}

static void single_gets(void) {
  for (int pe = 0; pe < n_pes; pe++)
    CHECK(shmem_int_g(&me, pe) == pe);
}

/* Halos go to the PEs on either side of this one's partner, of two hosts. */
static void stencil(void) {
  static long halos[2][words];
  const int per_host = n_pes / 2, first_there = me < per_host ? per_host : 0;
  const int left = first_there + (me + per_host - 1) % per_host;
  const int right = first_there + (me + 1) % per_host;
  for (int round = 0; round < 10; round++) {
    fill(block, me, left);
    shmem_long_put(halos[1], block, words, left);
    fill(block, me, right);
    shmem_long_put(halos[0], block, words, right);
    shmem_barrier_all();
    check(halos[0], left, me);
    check(halos[1], right, me);
    shmem_barrier_all();
  }
}

/* More messages than an inbox holds are left for the last PE, and none may outlast the finalize. */
static void leftovers(void) {
  for (int count = 0; me == 0 && count < 3000; count++)
    shmemx_send(&count, sizeof count, n_pes - 1);
  shmem_finalize();
  shmem_init();
  int value = -1;
  if (me == 0)
    shmemx_send(&value, sizeof value, n_pes - 1);
  if (me == n_pes - 1)
    shmemx_recv(&value, sizeof value, 0, NULL);
  CHECK(value == -1);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(dense), SCENARIO(single_gets), SCENARIO(stencil), SCENARIO(leftovers), {0}};
  CHECK(argc == 2);
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  shmem_barrier_all();
  run_plain_scenario(scenarios, argv[1]);
  shmem_barrier_all();
  printf("%d\n", sockets());
  shmem_finalize();
}
