/* Usage: unportable wrong|right
 * Each marked line is tolerated, but not standard, unless the argument is "right". */
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>

static long dest[64], source[64], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE], little[2];
static long clean[SHMEM_SYNC_SIZE], dirty[SHMEM_SYNC_SIZE] = {-1};

static void *fence(void *unused) {
  shmem_fence(); /* @thread */
  return unused;
}

int main(int argc, char **argv) {
  const int wrong = argc > 1 && is(argv[1], "wrong");
  long on_stack[SHMEM_SYNC_SIZE] = {0};
  if (wrong)
    shmem_init();
  else
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  shmem_team_t world = SHMEM_TEAM_WORLD, team;

  for (int twice = 0; twice < 2; ++twice) {
    shmem_long_sum_reduce(world, dest, wrong ? on_stack : dest, 1);                /* @private */
    shmem_long_fcollect(world, dest, wrong ? dest : source, 1);                    /* @overlap */
    shmem_barrier(0, 0, 1, wrong ? dirty : clean);                                 /* @sync */
    shmem_long_sum_to_all(dest, source, 1, 0, 0, 1, wrong ? little : work, clean); /* @work */
    shmem_long_iget(dest, source, 1, !wrong, 2, 0);                                /* @stride */
    shmem_align(wrong ? 24 : 32, 8);                                               /* @align */
  }

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fence, NULL) == 0 && pthread_join(thread, NULL) == 0);

  shmem_ctx_t context;
  shmem_team_split_strided(world, 0, 1, 1, NULL, 0, &team);
  shmem_team_create_ctx(team, wrong ? SHMEM_CTX_PRIVATE : 0, &context);
  shmem_team_destroy(team); /* @team */
  if (!wrong)
    shmem_finalize();
  return 0;
}
