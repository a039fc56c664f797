/* Calls that existing programs make, in the part of C that is also C89 and C++98. */
#include <mpp/shmem.h>

/* Names that the headers must leave to the program. */
extern int I, complex, SHMEM, my_pe, num_pes, y1;

#if SHMEM_MAJOR_VERSION != 1 || _SHMEM_MINOR_VERSION != 6
#error "the version is not usable by the preprocessor"
#endif

static long work[_SHMEM_BARRIER_SYNC_SIZE];
static volatile long flag, lock;
static volatile short flags[2];
static shmem_team_t team = SHMEM_TEAM_WORLD;

int main(void) {
  /* The macros that accept volatile leave the routine's own type alone. */
  void (*wait_until)(int *, int, int) = shmem_int_wait_until;
  long *block;
  start_pes(0);
  block = (long *)shrealloc(shmalloc(8), 16);
  wait_until((int *)shmemalign(8, 8), SHMEM_CMP_EQ, 0);
  shmem_long_fadd(block, _my_pe(), _num_pes() - 1);
  shmem_uint64_cswap((uint64_t *)block, 0, 1, 0);
  shmem_swap(block, 1, 0);
  shmem_wait(&flag, 0);
  shmem_wait_until(&flag, SHMEM_CMP_NE, 0);
  shmem_long_wait_until(&flag, _SHMEM_CMP_NE, 0);
  shmem_short_wait_until_any(flags, 2, NULL, SHMEM_CMP_NE, 0);
  shmem_set_lock(&lock);
  shmem_long_xor_reduce(team, block, block, 1);
  shmem_sync(0, 0, 1, work);
  shmem_udcflush_line(block);
  shfree(block);
  shmem_global_exit(0);
}
