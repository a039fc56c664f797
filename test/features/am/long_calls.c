/* Usage: long_calls SCENARIO MEBIBYTES
 * Remote calls that are far longer than a batch. PE 0 prints the most memory that it has had, in
 * MiB. */
#define _DEFAULT_SOURCE
#include "../support/scenario.h"

#include <shmemx.h>
#include <sys/resource.h>

static int me, n_pes, handler;
static size_t long_size;
static int received, next_from[64];
static unsigned char *buffer;

/* A caller's calls are long and short in turn, and each is filled with its number. */
static void take(const void *payload, size_t size, int from, void *unused) {
  (void)unused;
  const unsigned char *bytes = payload;
  const int number = next_from[from]++;
  CHECK(size == (number % 2 ? 1 : long_size));
  CHECK(bytes[0] == number + from && memcmp(bytes, bytes + 1, size - 1) == 0);
  received++;
}

static void call(int pe, int count) {
  for (int number = 0; number < count; number++) {
    const size_t size = number % 2 ? 1 : long_size;
    memset(buffer, number + me, size);
    shmemx_call(handler, buffer, size, pe);
  }
}

/* PE 0 waits for the first half by polling. */
static void all_to_one(void) {
  if (me != 0)
    call(0, 3);
  while (me == 0 && received < 3 * (n_pes - 1) / 2)
    shmemx_call_poll();
  shmemx_call_barrier();
  CHECK(received == (me == 0 ? 3 * (n_pes - 1) : 0));
}

static void call_all_others(const void *payload, size_t size, int from, void *unused) {
  (void)payload, (void)size, (void)from, (void)unused;
  for (int step = 1; step < n_pes; step++)
    call((me + step) % n_pes, 2);
}

/* No PE runs another's calls until it has made all of its own. */
static void from_handlers(void) {
  shmemx_call(shmemx_call_register(call_all_others, NULL), NULL, 0, me);
  shmemx_call_barrier();
  CHECK(received == 2 * (n_pes - 1));
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(all_to_one), SCENARIO(from_handlers), {0}};
  CHECK(argc == 3);
  long_size = (size_t)atoi(argv[2]) << 20;
  CHECK(buffer = malloc(long_size));
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  CHECK(n_pes <= 64);
  handler = shmemx_call_register(take, NULL);
  run_plain_scenario(scenarios, argv[1]);
  struct rusage usage;
  if (me == 0 && getrusage(RUSAGE_SELF, &usage) == 0)
    printf("%ld\n", usage.ru_maxrss / 1024);
  shmem_finalize();
}
