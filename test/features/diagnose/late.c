/* Usage: late SCENARIO wrong|right
 * PE 0 sends to the last PE, with or without the fence or quiet that it needs. Whichever PE should
 * see the data prints whether it does. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <shmem.h>
#include <shmemx.h>
#include <stdint.h>
#include <time.h>

static int right, me, last;
static long data[1 << 18], ones[1 << 18], flag, seven = 7;
static uint64_t signal;

static void judge(int is_there) { puts(is_there ? "arrived" : "missing"); }

static void send_flag_after(size_t count, void (*set_flag)(long *, long, int)) {
  if (me == 0) {
    shmem_long_put(data, ones, count, last);
    if (right)
      shmem_fence();
    set_flag(&flag, 1, last);
    shmem_quiet();
  } else if (me == last) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    judge(data[count - 1] == 1);
  }
}

static void put_flag(void) { send_flag_after(1, shmem_long_p); }
static void atomic_flag(void) { send_flag_after(100, shmem_long_atomic_set); }
static void large_put(void) { send_flag_after(1 << 18, shmem_long_p); }

/* A signal covers only its own data. */
static void put_signal(void) {
  if (me == 0) {
    shmem_long_iput(data, ones, 2, 1, 4, last);
    if (right)
      shmem_fence();
    shmem_long_put_signal(&data[1], ones, 1, &signal, 1, SHMEM_SIGNAL_ADD, last);
  } else if (me == last) {
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
    CHECK(data[1] == 1);
    judge(data[6] == 1);
  }
}

static void two_signals(void) {
  static uint64_t first;
  if (me == 0) {
    shmem_long_put_signal(data, ones, 1, &first, 1, SHMEM_SIGNAL_SET, last);
    if (right)
      shmem_fence();
    shmem_long_put_signal(&data[1], ones, 1, &signal, 1, SHMEM_SIGNAL_SET, last);
  } else if (me == last) {
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
    judge(data[0] == 1);
  }
}

/* A fence orders only what goes to one PE. */
static void third_party(void) {
  if (me == 0) {
    shmem_long_p(data, 1, last);
    right ? shmem_quiet() : shmem_fence();
    shmem_long_p(&flag, 1, 1);
  } else if (me == 1) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    judge(shmem_long_g(data, last) == 1);
  }
}

static void sync_only(void) {
  if (me == 0)
    shmem_long_atomic_add(data, 1, last);
  right ? shmem_barrier_all() : shmem_sync_all();
  if (me == last)
    judge(data[0] == 1);
}

static void other_context(void) {
  shmem_ctx_t context;
  shmem_ctx_create(0, &context);
  if (me != 0)
    return;
  shmem_ctx_long_p(context, data, 1, last);
  right ? shmem_ctx_quiet(context) : shmem_quiet();
  judge(shmem_long_g(data, last) == 1);
}

/* Neither time, a fence nor a quiet toward another PE completes these. */
static void complete_reads(const long *fetched) {
  nanosleep(&(struct timespec){0, 20000000}, NULL);
  shmem_fence();
  shmem_pe_quiet(right ? &last : &me, 1);
  judge(*fetched == 7);
  shmem_quiet();
}

static void get_nbi(void) {
  if (me == 0) {
    shmem_long_get_nbi(data, &seven, 1, last);
    complete_reads(data);
  }
}

static void fetch_nbi(void) {
  if (me == 0) {
    shmem_long_atomic_fetch_inc_nbi(data, &seven, last);
    complete_reads(data);
  }
}

/* The rest are correct either way. */
static void store_after_fence(void) {
  if (me == 0) {
    shmem_long_p(data, 1, last);
    shmem_fence();
    __atomic_store_n((long *)shmem_ptr(&flag, last), 1, __ATOMIC_RELEASE);
  } else if (me == last) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    judge(data[0] == 1);
  }
}

/* Each put is the sender's last call until its answer has come. It prints the time of each trip. */
static void no_further_call(void) {
  for (long trip = 1; trip <= 5000; ++trip) {
    const double began = shmemx_wtime();
    if (me == 0)
      shmem_long_p(&flag, trip, last);
    while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) != trip)
      nanosleep(&(struct timespec){0, 1000}, NULL);
    if (me == 0)
      printf("%f\n", shmemx_wtime() - began);
    else
      shmem_long_p(&flag, trip, 0);
  }
}

/* Shows the order in which unfenced puts arrive. */
static void shuffle(void) {
  for (int word = 0; word < 8; ++word) {
    for (long value = 1; me == 0 && value <= 30; ++value)
      shmem_long_p(&data[word], value, 0);
    shmem_quiet();
  }
  for (int word = 0; me == 0 && word < 8; ++word)
    printf("%ld\n", data[word]);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(put_flag),          SCENARIO(atomic_flag),
      SCENARIO(large_put),         SCENARIO(put_signal),
      SCENARIO(two_signals),       SCENARIO(third_party),
      SCENARIO(sync_only),         SCENARIO(other_context),
      SCENARIO(get_nbi),           SCENARIO(fetch_nbi),
      SCENARIO(store_after_fence), SCENARIO(no_further_call),
      SCENARIO(shuffle),           {0}};
  CHECK(argc == 3);
  right = is(argv[2], "right");
  for (size_t i = 0; i < sizeof ones / sizeof *ones; ++i)
    ones[i] = 1;
  shmem_init();
  me = shmem_my_pe();
  last = shmem_n_pes() - 1;
  for (int pe = 0; pe <= last; ++pe) /* Making a connection takes longer than a delay. */
    shmem_long_g(&seven, pe);
  shmem_barrier_all();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
