/* Usage: growth SCENARIO COUNT [ORDER]
 * Each scenario makes and gives back very many things of one kind. */
#include "../support/scenario.h"

#include <sched.h>
#include <shmemx.h>

static int me, pes;

static long count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(maps);
  long lines = 0;
  for (int next; (next = getc(maps)) != EOF;)
    lines += next == '\n';
  fclose(maps);
  return lines;
}

static long status_in_kib(const char *name) {
  FILE *status = fopen("/proc/self/status", "r");
  CHECK(status);
  long kib = -1;
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, name, strlen(name)) == 0)
      kib = atol(line + strlen(name));
  fclose(status);
  return kib;
}

static shmem_team_t new_team(void) {
  shmem_team_t team;
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &team) == 0);
  return team;
}

static void use_a_team(void) {
  shmem_team_t team = new_team();
  shmem_ctx_t ctx;
  CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0);
  long *block = shmemx_team_malloc(team, 5000);
  shmem_ctx_long_p(ctx, block, me, (me + 1) % pes);
  shmem_ctx_quiet(ctx);
  shmemx_request_t request = shmemx_request_barrier(team);
  shmemx_request_wait(&request, NULL);
  CHECK(*block == (me + pes - 1) % pes);
  shmemx_team_free(team, block);
  shmem_team_destroy(team);
}

static void teams_in_turn(char **arguments) {
  for (int round = 0; round < 100; round++)
    use_a_team();
  const long mappings = count_mappings();
  const long memory = status_in_kib("RssAnon:");
  for (long left = atol(arguments[0]); left > 0; left--)
    use_a_team();
  printf("%ld %ld\n", count_mappings() - mappings, status_in_kib("RssAnon:") - memory);
}

/* PE 0 has a request under way on every team before any other PE starts one. */
static void teams_at_once(char **arguments) {
  const long count = atol(arguments[0]);
  shmem_team_t *teams = calloc(count, sizeof(shmem_team_t));
  shmemx_request_t *requests = calloc(count, sizeof(shmemx_request_t));
  use_a_team();
  const long mappings = count_mappings();
  const long space = status_in_kib("VmSize:");
  for (long index = 0; index < count; index++)
    teams[index] = new_team();
  if (me != 0)
    shmem_barrier_all();
  for (long index = 0; index < count; index++)
    requests[index] = shmemx_request_barrier(teams[index]);
  const long peak = count_mappings();
  if (me == 0)
    shmem_barrier_all();
  shmemx_request_wait_all(requests, count, NULL);
  for (long index = 0; index < count; index++)
    shmem_team_destroy(teams[index]);
  printf("%ld %ld %ld\n", peak - mappings, count_mappings() - mappings,
         status_in_kib("VmSize:") - space);
  free(requests);
  free(teams);
}

/* The numbers below `count`, the same on every PE. */
static long *in_order(const char *order, long count) {
  long *numbers = calloc(count, sizeof *numbers);
  for (long index = 0; index < count; index++)
    numbers[index] = is(order, "backward") ? count - 1 - index : index;
  uint64_t state = 1;
  for (long index = count - 1; index > 0 && is(order, "shuffled"); index--) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const long other = (long)((state >> 33) % (index + 1));
    const long moved = numbers[other];
    numbers[other] = numbers[index];
    numbers[index] = moved;
  }
  return numbers;
}

/* Each link has a word of its own, and raises the next link's on the next PE. */
static void chain(char **arguments) {
  const long count = atol(arguments[0]);
  long *links = in_order(arguments[1], count);
  uint64_t *words = shmem_calloc(count + 1, sizeof *words);
  shmemx_request_t *requests = calloc(count, sizeof(shmemx_request_t));
  const double start = shmemx_wtime();
  for (long index = 0; index < count; index++) {
    const long link = links[index];
    uint64_t *next = &words[me == pes - 1 ? link + 1 : link];
    requests[index] =
        shmemx_uint64_atomic_when(next, 1, SHMEMX_OP_SUM, (me + 1) % pes, &words[link], 1);
  }
  shmem_barrier_all();
  if (me == 0)
    shmem_uint64_atomic_set(words, 1, 0);
  shmemx_request_wait_all(requests, count, NULL);
  shmem_barrier_all();
  CHECK(words[count] == (me == 0));
  for (long link = 0; link < count; link++)
    CHECK(words[link] == 1);
  if (me == 0)
    printf("%.4f s\n", shmemx_wtime() - start);
  free(requests);
  free(links);
}

/* All wait for one word and one threshold. */
static void cancel(char **arguments) {
  static uint64_t word, total;
  const long count = atol(arguments[0]);
  long *order = in_order(arguments[1], count);
  shmemx_request_t *requests = calloc(count, sizeof(shmemx_request_t));
  const double start = shmemx_wtime();
  for (long index = 0; index < count; index++)
    requests[index] = shmemx_uint64_atomic_when(&total, index, SHMEMX_OP_SUM, me, &word, 1);
  for (long index = 1; index < count; index++)
    CHECK(shmemx_request_cancel(&requests[order[index]]));
  shmem_uint64_atomic_set(&word, 1, me);
  shmemx_request_wait_all(requests, count, NULL);
  CHECK(total == (uint64_t)order[0]);
  if (me == 0)
    printf("%.4f s\n", shmemx_wtime() - start);
  free(requests);
  free(order);
}

/* Nothing hints at the one word that is raised, and its PE makes no call meanwhile. */
static void needle(char **arguments) {
  static uint64_t total;
  const long count = atol(arguments[0]);
  uint64_t *words = shmem_calloc(count, sizeof *words);
  shmemx_request_t *requests = calloc(count, sizeof(shmemx_request_t));
  for (long index = 0; index < count; index++)
    requests[index] = shmemx_uint64_atomic_when(&total, index, SHMEMX_OP_SUM, me, &words[index], 1);
  shmem_barrier_all();
  shmem_uint64_atomic_set(&words[count / 2], 1, (me + 1) % pes);
  shmem_quiet();
  while (__atomic_load_n(&total, __ATOMIC_ACQUIRE) == 0)
    sched_yield();
  CHECK(total == (uint64_t)count / 2);
  for (long index = 0; index < count; index++)
    CHECK(shmemx_request_cancel(&requests[index]) == (index != count / 2));
  shmemx_request_wait(&requests[count / 2], NULL);
  free(requests);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(teams_in_turn), SCENARIO(teams_at_once),
                                              SCENARIO(chain),         SCENARIO(cancel),
                                              SCENARIO(needle),        {0}};
  CHECK(argc >= 3);
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  run_scenario(scenarios, argv);
  shmem_finalize();
  return 0;
}
