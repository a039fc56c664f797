/* Preloaded, this makes routines misbehave on PE 1, in the ways that the variable FAULTS names. */
#define _POSIX_C_SOURCE 200809L
#include <pshmem.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int has(const char *fault) {
  const char *faults = getenv("FAULTS");
  return pshmem_my_pe() == 1 && faults && strstr(faults, fault);
}

void shmem_ctx_putmem(shmem_ctx_t ctx, void *dest, const void *source, size_t size, int pe) {
  pshmem_ctx_putmem(ctx, dest, source, size - (size == 16385 && has("short-put")), pe);
}

void shmem_ctx_getmem_nbi(shmem_ctx_t ctx, void *dest, const void *source, size_t size, int pe) {
  pshmem_ctx_getmem_nbi(ctx, dest, source, size + (size == 8 && has("long-get")), pe);
}

void shmem_uint32_iput(uint32_t *dest, const uint32_t *source, ptrdiff_t dst, ptrdiff_t sst,
                       size_t count, int pe) {
  pshmem_uint32_iput(dest, source, dst, has("stride") ? 1 : sst, count, pe);
}

void shmem_uint32_iget(uint32_t *dest, const uint32_t *source, ptrdiff_t dst, ptrdiff_t sst,
                       size_t count, int pe) {
  if (has("crash"))
    raise(SIGKILL);
  if (has("hang")) {
    kill(getppid(), SIGTERM); /* As whoever has waited long enough would end oshrun. */
    pause();
  }
  pshmem_uint32_iget(dest, source, dst, sst, count, pe);
}

unsigned long shmem_ulong_atomic_fetch_add(unsigned long *dest, unsigned long value, int pe) {
  return pshmem_ulong_atomic_fetch_add(dest, value, pe) + has("fetch-add");
}

/* Only the contended counter is small, so no other check sees this fault. */
unsigned shmem_uint_atomic_fetch_inc(unsigned *dest, int pe) {
  const unsigned old = pshmem_uint_atomic_fetch(dest, pe);
  return old < 1U << 30 && has("lost-update") ? old : pshmem_uint_atomic_fetch_inc(dest, pe);
}

void shmem_putmem_signal(void *dest, const void *source, size_t size, uint64_t *flag,
                         uint64_t value, int op, int pe) {
  pshmem_putmem_signal(dest, source, has("bare-signal") ? 0 : size, flag, value, op, pe);
}

void shmem_putmem_nbi(void *dest, const void *source, size_t size, int pe) {
  if (!has("overtaken-put"))
    pshmem_putmem_nbi(dest, source, size, pe);
}

int shmem_uint64_sum_reduce(shmem_team_t team, uint64_t *dest, const uint64_t *source,
                            size_t count) {
  const int status = pshmem_uint64_sum_reduce(team, dest, source, count);
  dest[count - 1] += has("wrong-sum");
  return status;
}
