/* Shortest paths from one vertex of a random graph, by atomic minimum.
 *
 *   oshcc -O2 shortest_paths.c -o shortest_paths && oshrun -np 4 ./shortest_paths [VERTICES]
 *
 * Vertices are dealt to the PEs in turn. In each round, a vertex whose distance has fallen offers
 * its neighbours a path through itself. No offer waits for an answer, so those to other hosts
 * travel in batches. The search ends with a round in which no PE has made one.
 */
#include <limits.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEGREE = 8 };
static const long unreached = LONG_MAX / 2;

static int me, n_pes;
static long vertices;

struct edge {
  long to, length;
};

/* A vertex's first edge leads to the next vertex, so all can be reached. The rest are random. */
static struct edge edge_of(long vertex, int number) {
  uint64_t bits = ((uint64_t)vertex * DEGREE + number + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
  return (struct edge){(number == 0 ? vertex + 1 : (long)(bits >> 20)) % vertices,
                       1 + (long)(bits >> 56)};
}

static long sum_over_pes(long value) {
  static long mine, total;
  mine = value;
  shmem_barrier_all();
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &total, &mine, 1);
  return total;
}

/* `offered` is the distance at which each vertex last made its offers. */
static long make_offers(long *distance, long *offered) {
  long offering = 0;
  for (long vertex = me, i = 0; vertex < vertices; vertex += n_pes, i++) {
    const long now = shmem_atomic_fetch(&distance[i], me);
    if (now == offered[i])
      continue;
    offered[i] = now;
    offering++;
    for (int number = 0; number < DEGREE; number++) {
      const struct edge edge = edge_of(vertex, number);
      shmemx_atomic_min(&distance[edge.to / n_pes], now + edge.length, (int)(edge.to % n_pes));
    }
  }
  return offering;
}

/* Distances are the shortest if no edge beats one, and some edge accounts for each but the first.
 */
static long count_wrong(const long *distance, long *is_accounted_for) {
  long wrong = 0;
  for (long vertex = me, i = 0; vertex < vertices; vertex += n_pes, i++)
    for (int number = 0; number < DEGREE; number++) {
      const struct edge edge = edge_of(vertex, number);
      const int owner = (int)(edge.to % n_pes);
      const long theirs = shmem_g(&distance[edge.to / n_pes], owner);
      wrong += distance[i] + edge.length < theirs;
      if (distance[i] + edge.length == theirs)
        shmem_atomic_set(&is_accounted_for[edge.to / n_pes], 1, owner);
    }
  shmem_barrier_all();
  for (long vertex = me, i = 0; vertex < vertices; vertex += n_pes, i++)
    wrong += vertex == 0 ? distance[i] != 0 : !is_accounted_for[i];
  return wrong;
}

int main(int argc, char **argv) {
  vertices = argc > 1 ? strtol(argv[1], NULL, 10) : 20000;
  if (vertices < 1) {
    fprintf(stderr, "usage: %s [VERTICES], with at least 1 vertex\n", argv[0]);
    return EXIT_FAILURE;
  }
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  const long share = vertices / n_pes + 1;
  long *distance = shmem_calloc(share, 3 * sizeof *distance);
  if (distance == NULL) {
    fprintf(stderr, "The graph does not fit the symmetric heap.\n");
    return EXIT_FAILURE;
  }
  long *offered = distance + share, *is_accounted_for = offered + share;
  for (long i = 0; i < share; i++)
    distance[i] = offered[i] = unreached;
  if (me == 0)
    distance[0] = 0;

  shmem_barrier_all();
  while (sum_over_pes(make_offers(distance, offered)) > 0)
    ;

  const long wrong = sum_over_pes(count_wrong(distance, is_accounted_for));
  if (me == 0 && wrong == 0)
    printf("Every one of %ld distances is the shortest.\n", vertices);
  if (me == 0 && wrong != 0)
    fprintf(stderr, "%ld distances are wrong.\n", wrong);
  shmem_free(distance);
  shmem_finalize();
  return wrong != 0;
}
