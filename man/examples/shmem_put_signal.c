/* Sends a message round a ring, with no barrier. */
#include <shmem.h>
#include <stdio.h>

static char inbox[32];
static uint64_t arrived;

int main(void) {
  char message[32] = "";
  shmem_init();
  int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
  snprintf(message, sizeof message, "greetings from %d", me);
  shmem_putmem_signal(inbox, message, sizeof message, &arrived, 1, SHMEM_SIGNAL_SET, next);
  shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
  printf("PE %d has %s\n", me, inbox);
  shmem_finalize();
  return 0;
}
