/* Known traffic from PE 0 to PE 1 through the extensions, and a flood that a slow PE must hold
 * back. Usage: extension_traffic known|messages|notices */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <shmemx.h>
#include <time.h>

static int me;

static void known(void) {
  static long words[8], own[8];
  static shmemx_region_t region;
  if (me == 1)
    CHECK(shmemx_register(own, sizeof own, &region) == 0);
  shmem_barrier_all();
  if (me == 0) {
    shmem_getmem(&region, &region, sizeof region, 1);
    shmemx_long_atomic_max(words, 1, 1);
    shmemx_long_atomic_accumulate(words, own, 3, SHMEMX_OP_SUM, 1);
    shmemx_request_t request = shmemx_long_request_put(words + 4, own, 2, 1);
    shmemx_request_wait(&request, NULL);
    shmemx_long_get_notify(own, words, 4, 0, 1);
    shmemx_send(own, 5, 1);
    shmemx_region_put(&region, 8, own, 7);
  } else {
    shmemx_notify_wait(NULL, NULL);
    shmemx_recv(own, 8, 0, NULL);
  }
  shmemx_request_t request =
      shmemx_long_request_sum_reduce(SHMEM_TEAM_WORLD, words + 7, words + 6, 1);
  shmemx_request_wait(&request, NULL);
}

static void flood(int is_of_messages) {
  enum { count = 200000 };
  static long sent;
  if (me == 1) {
    /* The sender stops by itself, short of the end. */
    for (long seen = -1, now; (now = shmem_long_atomic_fetch(&sent, 0)) != seen || now == 0;
         seen = now)
      nanosleep(&(struct timespec){0, 200000000}, NULL);
    CHECK(shmem_long_atomic_fetch(&sent, 0) < count / 2);
  }
  for (uint64_t number = 0, got = 0; number < count; number++) {
    if (me == 0) {
      is_of_messages ? shmemx_send(&number, sizeof number, 1)
                     : shmemx_putmem_notify(NULL, NULL, 0, number, 1);
      shmem_long_atomic_inc(&sent, 0);
    } else {
      is_of_messages ? shmemx_recv(&got, sizeof got, 0, NULL) : shmemx_notify_wait(&got, NULL);
      CHECK(got == number);
    }
  }
}

static void messages(void) { flood(1); }
static void notices(void) { flood(0); }

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(known), SCENARIO(messages), SCENARIO(notices), {0}};
  CHECK(argc == 2);
  shmem_init();
  me = shmem_my_pe();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
