/* Usage: ptracer LAUNCHERS_PID
   Prints whom Weft allows to trace this PE. It takes prctl's place, so the kernel needs no Yama. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <shmem.h>
#include <shmemx.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long launcher;
static const char *allowed = "nobody";

int prctl(int option, ...) {
  va_list list;
  va_start(list, option);
  const unsigned long argument = va_arg(list, unsigned long);
  va_end(list);
  if (option == PR_SET_PTRACER)
    allowed = argument == 0 ? "nobody" : argument == launcher ? "launcher" : "others";
  return (int)syscall(SYS_prctl, option, argument, 0, 0, 0);
}

static void use_a_region(void) {
  static shmemx_region_t region;
  long buffer = shmem_my_pe();
  CHECK(shmemx_register(&buffer, sizeof buffer, &region) == 0);
  shmem_barrier_all();

  const int next = (shmem_my_pe() + 1) % shmem_n_pes();
  shmemx_region_t theirs;
  long found = -1;
  shmem_getmem(&theirs, &region, sizeof theirs, next);
  shmemx_region_get(&found, &theirs, 0, sizeof found);
  CHECK(found == next);
  shmem_barrier_all();
  shmemx_deregister(&region);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  launcher = strtoul(argv[1], NULL, 10);
  for (int round = 0; round < 2; ++round) {
    shmem_init();
    const char *at_first = allowed;
    use_a_region();
    const char *with_regions = allowed;
    shmem_finalize();
    printf("%s, %s, %s\n", at_first, with_regions, allowed);
  }
}
