/* Usage: extension_bugs SCENARIO wrong|right
 * Each scenario misuses one extension, or is its corrected twin. It needs three PEs. */
#include "../support/scenario.h"

#include <shmemx.h>

static int wrong, me, last;
static long table[8], others[64];

static void stale_request(void) {
  shmemx_request_t request = shmemx_long_request_get(others, table, 1, last), copy = request;
  shmemx_request_wait(&request, NULL);
  shmemx_request_t next = shmemx_long_request_get(others, table, 1, last);
  shmemx_request_wait(wrong ? &copy : &next, NULL);
}

static void unset_request(void) {
  shmemx_request_t request = wrong ? (shmemx_request_t)table : SHMEMX_REQUEST_NULL;
  shmemx_request_test(&request, NULL);
}

static void receive_into_too_little(size_t size, int is_request) {
  static char buffer[100000];
  if (me == 0)
    shmemx_send(buffer, size, last);
  if (me == last && !is_request)
    shmemx_recv(buffer, size - wrong, 0, NULL);
  if (me == last && is_request) {
    shmemx_request_t request = shmemx_request_recv(buffer, size - wrong, SHMEMX_ANY_PE);
    shmemx_request_wait(&request, NULL);
  }
}

static void small_receive(void) { receive_into_too_little(8, 0); }
static void large_receive(void) { receive_into_too_little(100000, 1); }

static void bad_receiver(void) {
  shmemx_send(NULL, 0, wrong ? SHMEMX_ANY_PE : me);
  shmemx_recv(NULL, 0, me, NULL);
}
static void bad_sender(void) { shmemx_probe(last + wrong, NULL); }
static void null_message(void) {
  shmemx_send(NULL, wrong, me);
  shmemx_recv(NULL, 0, me, NULL);
}
static void bad_comparison(void) {
  shmemx_atomic_swap_if(table, wrong ? 77 : SHMEM_CMP_LT, 0, 0, 0);
}

static void bitwise_float(void) {
  static float sum;
  shmemx_atomic_accumulate(&sum, (float[]){1}, 1, wrong ? SHMEMX_OP_XOR : SHMEMX_OP_SUM, 0);
}

static void private_minimum(void) {
  long on_stack = 0;
  shmemx_long_atomic_min(wrong ? &on_stack : table, 1, last);
}

static shmem_team_t all_but_last(void) {
  shmem_team_t team;
  shmemx_team_split_color(SHMEM_TEAM_WORLD, me == last ? -1 : 0, 0, NULL, 0, &team);
  return team;
}

static void outside_team(void) {
  shmem_team_t team = all_but_last();
  if (me != last)
    shmem_long_p(shmemx_team_malloc(team, 8), 1, last - !wrong);
}

static void past_team_block(void) {
  shmem_long_put(shmemx_team_malloc(SHMEM_TEAM_WORLD, 64), others, 8 + wrong, last);
}

static void freed_team_block(void) {
  long *block = shmemx_team_malloc(SHMEM_TEAM_WORLD, 64);
  shmemx_team_free(SHMEM_TEAM_WORLD, wrong ? block : NULL);
  shmem_long_g(block, last);
}

static void other_team_size(void) { shmemx_team_malloc(SHMEM_TEAM_WORLD, 64 + wrong * me); }

static void freed_on_other_team(void) {
  shmem_team_t team = all_but_last();
  if (me != last)
    shmemx_team_free(wrong ? SHMEM_TEAM_WORLD : team, shmemx_team_malloc(team, 8));
}

static void freed_as_heap(void) {
  shmem_free(wrong ? shmemx_team_malloc(SHMEM_TEAM_WORLD, 8) : shmem_malloc(8));
}

static void team_with_memory(void) {
  shmem_team_t team = all_but_last();
  if (me != last)
    shmemx_team_malloc(team, wrong);
  shmem_team_destroy(team);
}

static shmemx_region_t region; /* The last PE's, of 64 bytes. */

static void share_region(void) {
  if (me == last)
    CHECK(shmemx_register(calloc(1, 64), 64, &region) == 0);
  shmem_broadcastmem(SHMEM_TEAM_WORLD, &region, &region, sizeof region, last);
}

/* Another region has taken the old one's place by the time that it is used. */
static void stale_region(void) {
  share_region();
  shmemx_region_t other;
  if (me == last && wrong) {
    shmemx_deregister(&region);
    CHECK(shmemx_register(others, sizeof others, &other) == 0);
  }
  shmem_barrier_all();
  if (me == 0)
    shmemx_region_put(&region, 0, table, 8);
}

static void past_region(void) {
  share_region();
  shmemx_region_get(others, &region, 60, 4 + wrong);
}

static void damaged_region(void) {
  share_region();
  shmemx_region_t copy = region;
  copy.opaque[3] += wrong;
  shmemx_region_get(others, &copy, 0, 8);
}

static void others_region(void) {
  share_region();
  if (me == last - wrong)
    shmemx_deregister(&region);
}

static void many_regions(void) {
  static char byte;
  for (int made = 0; me == 0 && made < 16384 + wrong; made++)
    if (shmemx_register(&byte, 1, &region) != 0)
      shmem_global_exit(1);
}

static void sender_gone(void) {
  if (me == 0)
    shmemx_recv(NULL, 0, last, NULL); /* @sender_gone */
  if (me == last && !wrong)
    shmemx_send(NULL, 0, 0);
}

/* Only --check finds the rest. */

static void accumulate_overrun(void) {
  shmemx_long_atomic_accumulate(table, others, 8 + wrong, SHMEMX_OP_MAX, last); /* @accumulate */
}

static void notify_overrun(void) {
  shmemx_long_put_notify(table, others, 8 + wrong, 0, me); /* @notify */
  shmemx_notify_wait(NULL, NULL);
}

static void message_overrun(void) {
  long copy[8];
  shmemx_send(table, sizeof table + wrong, me); /* @message */
  shmemx_recv(copy, sizeof copy, me, NULL);
}

static void source_changed(void) {
  const int next = me == last ? 0 : me + 1;
  shmemx_request_t request = shmemx_long_request_put(table, others, 8, next); /* @request_put */
  others[1] = wrong;
  shmemx_request_wait(&request, NULL);
}

static void read_too_soon(void) {
  long got = -1;
  shmemx_request_t request = shmemx_long_request_get(&got, table, 1, last);
  if (!wrong)
    shmemx_request_wait(&request, NULL);
  if (got != 0) {
    fprintf(stderr, "the data has not come\n");
    shmem_global_exit(1);
  }
}

static void other_root(void) {
  const int root = wrong && me == last;
  shmem_team_t all = SHMEM_TEAM_WORLD;
  shmemx_request_t request = shmemx_request_broadcast(all, table, others, 1, root); /* @root */
  shmemx_request_wait(&request, NULL);
}

static void both_send(void) {
  static char out[5000], in[5000];
  shmemx_request_t request =
      wrong ? SHMEMX_REQUEST_NULL : shmemx_request_recv(in, sizeof in, SHMEMX_ANY_PE);
  shmemx_send(out, sizeof out, me == last ? 0 : me + 1); /* @both_send */
  shmemx_request_wait(&request, NULL);
}

static void no_notice(void) {
  if (me == 0)
    shmemx_notify_wait(NULL, NULL); /* @no_notice */
  else if (me == last && !wrong)
    shmemx_putmem_notify(NULL, NULL, 0, 0, 0);
  shmem_barrier_all();
}

static void skipped_barrier(void) {
  shmemx_request_t request = SHMEMX_REQUEST_NULL;
  if (me != last || !wrong)
    request = shmemx_request_barrier(SHMEM_TEAM_WORLD);
  shmemx_request_wait(&request, NULL); /* @skipped */
  shmem_barrier_all();
}

static void forgotten(void) {
  shmemx_request_t request = shmemx_request_recv(NULL, 0, 0);
  if (!wrong)
    shmemx_request_cancel(&request);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(stale_request),       SCENARIO(unset_request),
      SCENARIO(small_receive),       SCENARIO(large_receive),
      SCENARIO(bad_receiver),        SCENARIO(bad_sender),
      SCENARIO(null_message),        SCENARIO(bad_comparison),
      SCENARIO(bitwise_float),       SCENARIO(private_minimum),
      SCENARIO(outside_team),        SCENARIO(past_team_block),
      SCENARIO(freed_team_block),    SCENARIO(other_team_size),
      SCENARIO(freed_on_other_team), SCENARIO(team_with_memory),
      SCENARIO(freed_as_heap),       SCENARIO(stale_region),
      SCENARIO(past_region),         SCENARIO(damaged_region),
      SCENARIO(others_region),       SCENARIO(many_regions),
      SCENARIO(sender_gone),         SCENARIO(accumulate_overrun),
      SCENARIO(notify_overrun),      SCENARIO(message_overrun),
      SCENARIO(source_changed),      SCENARIO(read_too_soon),
      SCENARIO(other_root),          SCENARIO(both_send),
      SCENARIO(no_notice),           SCENARIO(skipped_barrier),
      SCENARIO(forgotten),           {0}};
  CHECK(argc == 3);
  wrong = is(argv[2], "wrong");
  shmem_init();
  me = shmem_my_pe();
  last = shmem_n_pes() - 1;
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
