/* Heat spreading through a rectangular plate whose edges are held at zero.
 *
 *   oshcc -O2 heat.c -o heat -lm && oshrun -np 4 ./heat [STEPS]
 *
 * Each PE owns a band of rows. In each step it sends its first and last rows to its neighbours,
 * waits for theirs, and applies a five-point stencil. The plate starts as one arch of a sine in
 * each direction. A step only scales that shape, by a known factor, so the answer can be checked.
 * The program keeps to OpenSHMEM 1.4.
 */
#include <math.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

/* Each PE's part of the plate. For a larger one, compile with -DROWS=64 -DCOLUMNS=8192. */
#ifndef ROWS
#define ROWS 32
#endif
#ifndef COLUMNS
#define COLUMNS 128
#endif

enum { REPORTS = 4 };
enum { MOST_STEPS = 300000 }; /* Many more would cool the plate below what a double can hold. */
static const double pi = 3.14159265358979323846;
static const double diffusion = 0.2; /* The method is stable up to 0.25. */

/* Rows 0 and ROWS + 1 are the halo: a neighbour's row, or the plate's cold edge. */
typedef double Band[ROWS + 2][COLUMNS + 2];

/* Global variables are symmetric: other PEs can read and write them. Steps alternate between the
 * two bands, so a neighbour that is one step ahead writes the halo that is not being read. */
static Band bands[2];
static int step_above, step_below; /* The last step for which each neighbour has sent its row. */

static int me, n_pes;

static double row_angle(void) { return pi / (ROWS * n_pes + 1); }
static double column_angle(void) { return pi / (COLUMNS + 1); }

static double initial_temperature(int row, int column) {
  return 100 * sin((me * ROWS + row) * row_angle()) * sin(column * column_angle());
}

/* A step's number is delivered after its row, so neighbours keep in step without a barrier. */
static void exchange_halos(Band band, int step) {
  const int has_above = me > 0, has_below = me < n_pes - 1;
  if (has_above)
    shmem_double_put(band[ROWS + 1], band[1], COLUMNS + 2, me - 1);
  if (has_below)
    shmem_double_put(band[0], band[ROWS], COLUMNS + 2, me + 1);
  shmem_fence();
  if (has_above)
    shmem_int_atomic_set(&step_below, step, me - 1);
  if (has_below)
    shmem_int_atomic_set(&step_above, step, me + 1);
  if (has_above)
    shmem_int_wait_until(&step_above, SHMEM_CMP_GE, step);
  if (has_below)
    shmem_int_wait_until(&step_below, SHMEM_CMP_GE, step);
}

static void diffuse(Band next, Band now) {
  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++) {
      const double around = now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1];
      next[i][j] = now[i][j] + diffusion * (around - 4 * now[i][j]);
    }
}

static double sum_over_pes(double value) {
  static double mine, total, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
  static long sync[SHMEM_REDUCE_SYNC_SIZE];
  for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
    sync[i] = SHMEM_SYNC_VALUE;
  mine = value;
  shmem_barrier_all();
  shmem_double_sum_to_all(&total, &mine, 1, 0, 0, n_pes, work, sync);
  shmem_barrier_all();
  return total;
}

static double mean_temperature(Band band) {
  double sum = 0;
  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++)
      sum += band[i][j];
  return sum_over_pes(sum) / ((double)n_pes * ROWS * COLUMNS);
}

static int count_wrong_cells(Band band, int steps) {
  const double factor = 1 - diffusion * (4 - 2 * cos(row_angle()) - 2 * cos(column_angle()));
  const double decay = pow(factor, steps);
  int wrong = 0;
  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++)
      wrong += !(fabs(band[i][j] / decay - initial_temperature(i, j)) < 1e-7);
  return (int)sum_over_pes(wrong);
}

int main(int argc, char **argv) {
  const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
  if (steps < REPORTS || steps > MOST_STEPS) {
    fprintf(stderr, "usage: %s [STEPS], with %d to %d steps\n", argv[0], REPORTS, MOST_STEPS);
    return EXIT_FAILURE;
  }
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  if (me == 0)
    printf("Heat in a plate of %d x %d cells, on %d PE%s\n", ROWS * n_pes, COLUMNS, n_pes,
           n_pes == 1 ? "" : "s");

  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++)
      bands[0][i][j] = initial_temperature(i, j);

  for (int step = 1; step <= steps; step++) {
    exchange_halos(bands[(step - 1) % 2], step);
    diffuse(bands[step % 2], bands[(step - 1) % 2]);
    if (step % (steps / REPORTS) == 0) {
      const double mean = mean_temperature(bands[step % 2]);
      if (me == 0)
        printf("step %4d: mean temperature %.4f\n", step, mean);
    }
  }

  const int wrong = count_wrong_cells(bands[steps % 2], (int)steps);
  if (me == 0 && wrong == 0)
    printf("Every cell matches the exact solution.\n");
  if (me == 0 && wrong != 0)
    fprintf(stderr, "%d cells differ from the exact solution.\n", wrong);
  shmem_finalize();
  return wrong != 0;
}
