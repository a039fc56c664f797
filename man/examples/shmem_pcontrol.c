/* A profiler that counts barriers while it is switched on. */
#include <pshmem.h>
#include <shmem.h>
#include <stdio.h>

static int level = 1, barriers;

void shmem_pcontrol(int new_level, ...) { level = new_level; }

void shmem_barrier_all(void) {
  barriers += level > 0;
  pshmem_barrier_all();
}

int main(void) {
  shmem_init();
  shmem_barrier_all();
  shmem_pcontrol(0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("counted %d of 2 barriers\n", barriers);
  shmem_finalize();
  return 0;
}
