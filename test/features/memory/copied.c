/* Shows whether two PEs count as one program, and what init has read to find out. */
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef PAGES
#define PAGES 1
#endif

enum { largest_page = 1 << 16 };

static const char constants[(PAGES + 1) * largest_page] = {1};

static struct sum {
  long sync[SHMEM_REDUCE_SYNC_SIZE], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE], source, dest;
} sums[2];

/* The pause makes the PEs likely to begin the two sums in opposite orders. */
static void *add_up(void *argument) {
  struct sum *sum = argument;
  if (sum == &sums[shmem_my_pe()])
    usleep(200000);
  shmem_long_sum_to_all(&sum->dest, &sum->source, 1, 0, 0, 2, sum->work, sum->sync);
  return NULL;
}

/* Only their global pSyncs tell the two threads' calls apart. */
static void two_syncs(void) {
  int provided = 0;
  pthread_t thread;
  sums[0].source = 1;
  sums[1].source = 10;
  CHECK(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
  CHECK(pthread_create(&thread, NULL, add_up, &sums[0]) == 0);
  add_up(&sums[1]);
  pthread_join(thread, NULL);
  CHECK(sums[0].dest == 2 && sums[1].dest == 20);
}

static void hides_constants(void) {
  const char *page = constants + -(size_t)constants % largest_page;
  CHECK(mprotect((void *)page, largest_page, PROT_NONE) == 0);
  shmem_init();
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(two_syncs), SCENARIO(hides_constants), {0}};
  CHECK(argc == 2);
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
