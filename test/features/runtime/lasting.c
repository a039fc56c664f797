/* A job that lasts until its test does something to it. Each PE prints its process id when ready.
 */
#define _POSIX_C_SOURCE 200809L

#include "../support/scenario.h"

#include <shmem.h>

#include <signal.h>
#include <unistd.h>

static long flag, counter;
static char block[1 << 20];

static void say_ready(void) {
  shmem_barrier_all();
  printf("ready %d %ld\n", shmem_my_pe(), (long)getpid());
  fflush(stdout);
}

static void wait_for_signal(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  int received = 0;
  CHECK(sigwait(&signals, &received) == 0);
}

static void brief(void) { shmem_barrier_all(); }

static void idle(void) {
  say_ready();
  shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}

/* Each PE has a child that outlives it by some seconds. */
static void idle_with_child(void) {
  const pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    sleep(15);
    _exit(0);
  }
  idle();
}

static void busy(void) {
  say_ready();
  for (int pe = 0;; pe = (pe + 1) % shmem_n_pes())
    shmem_long_atomic_fetch_inc(&counter, pe);
}

/* On SIGUSR1, the others send the last PE more than its sockets can hold. */
static void flood(void) {
  const int last = shmem_n_pes() - 1;
  say_ready();
  if (shmem_my_pe() != last) {
    wait_for_signal();
    for (int round = 0; round < 32; ++round) {
      shmem_putmem_nbi(block, block, sizeof block, last);
      shmem_long_atomic_inc(&counter, last);
    }
  }
  shmem_barrier_all();
  CHECK(shmem_my_pe() != last || counter == 32L * last);
}

/* PE 0 outlives the others by some seconds. */
static void linger(void) {
  shmem_finalize();
  shmem_init();
  shmem_finalize();
  if (shmem_my_pe() == 0)
    sleep(3);
}

int main(int argc, char **argv) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigprocmask(SIG_BLOCK, &signals, NULL);

  CHECK(argc == 2);
  shmem_init();
  if (is(argv[1], "brief"))
    brief();
  else if (is(argv[1], "idle"))
    idle();
  else if (is(argv[1], "idle_with_child"))
    idle_with_child();
  else if (is(argv[1], "busy"))
    busy();
  else if (is(argv[1], "flood"))
    flood();
  else if (is(argv[1], "linger"))
    linger();
  else
    reject(argv[1]);
  shmem_finalize();
  return 0;
}
