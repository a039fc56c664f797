/* Cray's teams as C programs use and misuse them. */
#include "../support/scenario.h"

#include <shmemx.h>

static shmem_team_t x, y, z;

static void both_splits_by_color(void) {
  const int me = shmem_my_pe();
  shmemx_team_split_color(SHMEM_TEAM_WORLD, 0, -me, &x);
  CHECK(shmemx_team_mype(x) == 1 - me);
  CHECK(shmemx_team_split_color(x, me, 0, NULL, 0, &y) == 0);
  CHECK(shmemx_team_npes(y) == 1);
  /* The second element is only there for its comma. */
  CHECK(shmemx_team_split_color(x, 0, 0, (shmem_team_config_t[]){{1}, {2}}, 0, &z) == 0);
  CHECK(shmemx_team_npes(z) == 2);
}

static void null_query(void) { shmemx_team_my_pe(SHMEM_TEAM_NULL); }
static void null_translation(void) { shmemx_team_translate_pe(SHMEM_TEAM_NODE, 0, x); }
static void null_parent(void) { shmemx_team_split_2d(SHMEM_TEAM_NULL, 1, 1, &x, &y); }
static void null_result(void) { shmemx_team_split_2d(SHMEM_TEAM_WORLD, 1, 1, &x, NULL); }
static void long_triplet(void) { shmemx_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, 2, &x); }
static void negative_range(void) { shmemx_team_split_2d(SHMEM_TEAM_WORLD, -1, -2, &x, &y); }
static void large_grid(void) { shmemx_team_split_2d(SHMEM_TEAM_WORLD, 3, 1, &x, &y); }

static void overflowing_grid(void) {
  shmemx_team_split_3d(SHMEM_TEAM_WORLD, 1 << 30, 1 << 30, 16, &x, &y, &z);
}

static void negative_count(void) {
  static int value;
  shmemx_team_int_sum_to_all(SHMEM_TEAM_WORLD, &value, &value, -1, NULL, NULL);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(both_splits_by_color), SCENARIO(null_query),  SCENARIO(null_translation),
      SCENARIO(null_parent),          SCENARIO(null_result), SCENARIO(long_triplet),
      SCENARIO(negative_range),       SCENARIO(large_grid),  SCENARIO(overflowing_grid),
      SCENARIO(negative_count),       {NULL, NULL}};
  CHECK(argc == 2);
  shmem_init();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
