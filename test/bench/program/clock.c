/* The clock of a trial, and its laps. */
#define _POSIX_C_SOURCE 200809L
#include "bench.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_LAPS = 1 << 16 };

long next_lap;
static double started, lap_started;
static long lap_length = 1, done_before_lap;
static double laps[MOST_LAPS]; /* In seconds for one operation. */
static size_t lap_count;

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void start_clock(void) {
  lap_count = 0;
  done_before_lap = 0;
  next_lap = lap_length;
  shmem_barrier_all();
  started = lap_started = now();
}

double stop_clock(void) {
  const double seconds = now() - started;
  shmem_barrier_all();
  return seconds;
}

double stop_clock_together(void) {
  shmem_barrier_all();
  return now() - started;
}

void set_lap_length(long operations) { lap_length = operations; }

void end_lap(long done) {
  const double time = now();
  laps[lap_count++] = (time - lap_started) / (double)(done - done_before_lap);
  lap_started = time;
  done_before_lap = done;
  next_lap = lap_count < MOST_LAPS ? done + lap_length : LONG_MAX;
}

static int compare_times(const void *left, const void *right) {
  const double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

Spread spread_of_laps(void) {
  if (lap_count == 0)
    return (Spread){0, 0};
  qsort(laps, lap_count, sizeof *laps, compare_times);
  return (Spread){laps[lap_count / 2], laps[lap_count * 99 / 100]};
}
