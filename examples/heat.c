/* Heat spreading through a rectangular plate whose edges are held at zero.
 *
 *   oshcc -O2 heat.c -o heat -lm && oshrun -np 4 ./heat
 *
 * Each PE owns a band of rows. In each step it sends its first and last rows to its neighbours,
 * waits for theirs, and applies a five-point stencil. The plate starts as one arch of a sine in
 * each direction. A step only scales that shape, by a known factor, so the answer can be checked.
 */
#include <math.h>
#include <shmem.h>
#include <stdio.h>

enum { ROWS = 32, COLUMNS = 128, STEPS = 1000, REPORT_EVERY = 250 };
static const double pi = 3.14159265358979323846;
static const double diffusion = 0.2; /* The method is stable up to 0.25. */

/* Rows 0 and ROWS + 1 are the halo: a neighbour's row, or the plate's cold edge. */
typedef double Band[ROWS + 2][COLUMNS + 2];

/* Global variables are symmetric: other PEs can read and write them. Steps alternate between the
 * two bands, so a neighbour that is one step ahead writes the halo that is not being read. */
static Band bands[2];
static uint64_t rows_from_above, rows_from_below;

static int me, n_pes;

static double row_angle(void) { return pi / (ROWS * n_pes + 1); }
static double column_angle(void) { return pi / (COLUMNS + 1); }

static double initial_temperature(int row, int column) {
  return 100 * sin((me * ROWS + row) * row_angle()) * sin(column * column_angle());
}

/* A signal is delivered after its data, so neighbours keep in step without a barrier. */
static void exchange_halos(Band band, int step) {
  const int has_above = me > 0, has_below = me < n_pes - 1;
  if (has_above)
    shmem_double_put_signal(band[ROWS + 1], band[1], COLUMNS + 2, &rows_from_below, 1,
                            SHMEM_SIGNAL_ADD, me - 1);
  if (has_below)
    shmem_double_put_signal(band[0], band[ROWS], COLUMNS + 2, &rows_from_above, 1, SHMEM_SIGNAL_ADD,
                            me + 1);
  shmem_fence(); /* The next step's rows must not overtake these. */
  if (has_above)
    shmem_signal_wait_until(&rows_from_above, SHMEM_CMP_GE, step);
  if (has_below)
    shmem_signal_wait_until(&rows_from_below, SHMEM_CMP_GE, step);
}

static void diffuse(Band next, Band now) {
  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++) {
      const double around = now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1];
      next[i][j] = now[i][j] + diffusion * (around - 4 * now[i][j]);
    }
}

static double mean_temperature(Band band) {
  static double mine, total;
  mine = 0;
  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++)
      mine += band[i][j];
  shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &total, &mine, 1);
  return total / ((double)n_pes * ROWS * COLUMNS);
}

static int count_wrong_cells(Band band) {
  static int mine, total;
  const double factor = 1 - diffusion * (4 - 2 * cos(row_angle()) - 2 * cos(column_angle()));
  const double decay = pow(factor, STEPS);
  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++)
      mine += !(fabs(band[i][j] - decay * initial_temperature(i, j)) < 1e-9);
  shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &total, &mine, 1);
  return total;
}

int main(void) {
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  if (me == 0)
    printf("Heat in a plate of %d x %d cells, on %d PE%s\n", ROWS * n_pes, COLUMNS, n_pes,
           n_pes == 1 ? "" : "s");

  for (int i = 1; i <= ROWS; i++)
    for (int j = 1; j <= COLUMNS; j++)
      bands[0][i][j] = initial_temperature(i, j);

  for (int step = 1; step <= STEPS; step++) {
    exchange_halos(bands[(step - 1) % 2], step);
    diffuse(bands[step % 2], bands[(step - 1) % 2]);
    if (step % REPORT_EVERY == 0) {
      const double mean = mean_temperature(bands[step % 2]);
      if (me == 0)
        printf("step %4d: mean temperature %.4f\n", step, mean);
    }
  }

  const int wrong = count_wrong_cells(bands[STEPS % 2]);
  if (me == 0 && wrong == 0)
    printf("Every cell matches the exact solution.\n");
  if (me == 0 && wrong != 0)
    fprintf(stderr, "%d cells differ from the exact solution.\n", wrong);
  shmem_finalize();
  return wrong != 0;
}
