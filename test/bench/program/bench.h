/* What the kernels share. The program keeps to OpenSHMEM 1.4, so that any library can run it. */
#ifndef BENCH_H
#define BENCH_H

#include <shmem.h>
#include <stddef.h>

/* One run of a kernel. */
typedef struct {
  long count;   /* How many operations to time. */
  size_t bytes; /* How much each moves, or the size of the table that it ranges over. */
  long *memory; /* Symmetric, on the heap or among the globals, and already touched. */
  size_t capacity;
} Trial;

/* The first trial of a kernel pays the costs that come only once. Its time is never used. */
static inline int is_first(Trial trial) { return trial.count == 1; }

enum { PAGE_BYTES = 4096, PAGE_WORDS = PAGE_BYTES / sizeof(long) };

/* A kernel runs on every PE. It prepares its data, times `count` operations, verifies what they
 * did, and returns the seconds that they took. Only PE 0's answer is used. */
typedef double Kernel(Trial trial);

Kernel put_stream, put_quiet, put_strided, get_blocking, get_random;
Kernel put_block, get_block, get_to_malloc, put_burst, halo, copy_floor;
Kernel fetch_add, add_random, add_scattered;
Kernel ping_pong, ping_pong_floor, barrier, lock, allocate;
Kernel sum, broadcast, fcollect, alltoall;
Kernel get_from_computing, get_from_rested, fetch_add_on_computing, plain_ping_pong;

/* These go beyond it. Each file of beyond/ defines them for one kind of library. */
Kernel signal_round_trip, notice_round_trip, message_round_trip;
Kernel call_random, gather_random, alltoall_uneven, exchange, write_file;

/* What those have in common. Sizes and offsets are in bytes. */
typedef struct {
  size_t *sizes;
  size_t *offsets;
} Blocks;
double time_uneven(Trial trial, void move(void *dest, Blocks in, void *source, Blocks out));
/* The job moves the trial's bytes in equal blocks. `move` returns those that have come, end to end.
 */
double time_exchange(Trial trial, const long *move(Trial trial, const long *source, size_t block));
Kernel exchange_by_puts;
/* `write` puts `count` copies of the data, end to end, into a file that exists. */
double time_file(Trial trial, void write(const char *path, Trial trial));
Kernel pwrite_file;
void verify_random_adds(Trial trial);

/* What a kernel returns when this job cannot run it. */
#define UNAVAILABLE (-1.0)

static inline double unavailable(Trial trial) {
  (void)trial;
  return UNAVAILABLE;
}

extern int me, n_pes;

/* The PE that this one works with. The two are as far apart in the job as can be. */
static inline int partner(void) { return n_pes - 1 - me; }
static inline int is_origin(void) { return me == 0; }
static inline int is_target(void) { return me == n_pes - 1; }

/* In seconds. */
double now(void);
/* Waits for every PE, then starts the clock. */
void start_clock(void);
/* Reads the clock, then waits for every PE: for kernels in which PE 0 sees the last operation. */
double stop_clock(void);
/* Waits for every PE, then reads the clock: for kernels in which all PEs work. */
double stop_clock_together(void);

/* A kernel of the sweep reports how many operations it has done, so that their spread is known.
 * Quick operations share a lap, since reading the clock would take longer than they do. */
extern long next_lap;
void end_lap(long done);
static inline void note_done(long done) {
  if (done >= next_lap)
    end_lap(done);
}

/* In seconds for one operation. */
typedef struct {
  double median;
  double tail; /* The 99th percentile. */
} Spread;
void set_lap_length(long operations);
/* Of the latest trial. Both are zero if it had no laps. */
Spread spread_of_laps(void);

/* Ends the job, telling the driver that the results were wrong. */
void fail(const char *what, long actual, long expected);

static inline void verify(const char *what, long actual, long expected) {
  if (actual != expected)
    fail(what, actual, expected);
}

typedef struct {
  long *memory; /* Two words of the trial's. */
  long number;
} Ball;

/* Times a ball's journeys to the partner and back. `receive` returns the number that came. */
static inline double time_round_trips(Trial trial, void send(Ball), long receive(Ball)) {
  trial.memory[0] = trial.memory[1] = 0;
  start_clock();
  if (is_origin() || is_target())
    for (long i = 1; i <= trial.count; i++) {
      const Ball ball = {trial.memory, i};
      if (is_origin())
        send(ball);
      verify("the ball", receive(ball), i);
      if (is_target())
        send(ball);
    }
  return stop_clock();
}

/* Ends the job unless the trial's memory holds this much. */
void require_memory(Trial trial, size_t bytes);

/* A value that tells where it came from. Never zero. */
static inline long pattern(int pe, size_t index) { return (long)index * 1024 + pe + 1; }

static inline void clear(long *words, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(long); i++)
    words[i] = 0;
}

static inline void fill(long *words, size_t n) {
  for (size_t i = 0; i < n; i++)
    words[i] = pattern(me, i);
}

/* Steps Knuth's MMIX generator, and returns an index below `n`, which is a power of two. */
static inline size_t random_index(unsigned long long *state, size_t n) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (size_t)(*state >> 33) & (n - 1);
}

#endif
