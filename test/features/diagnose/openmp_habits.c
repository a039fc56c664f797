/* Correct loops that a race check must survive. With STUBS, this stands in for the runtime. */
#ifdef STUBS
int omp_get_thread_num(void) { return 0; }
#else
#include <omp.h>
#include <shmem.h>

enum { LENGTH = 100000 };
static long words[LENGTH], sum;

int main(int argc, char **argv) {
  const size_t rows = argv[0] ? 40 * (size_t)argc : 0; /* Unsigned, and unknown to the compiler. */
  int provided;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop grainsize(1)
  for (int i = 0; i < LENGTH; ++i)
    words[i] = 1 + (omp_get_thread_num() < 0);
  for (int i = 0; i < LENGTH; ++i)
    sum += words[i];

#pragma omp parallel for ordered(1) schedule(static, 1) num_threads(2)
  for (size_t i = 1; i < rows; ++i) {
#pragma omp ordered depend(sink : i - 1)
    words[i] = shmem_long_g(&words[i - 1], shmem_my_pe()) + 1;
#pragma omp ordered depend(source)
  }
  shmem_finalize();
  return sum != LENGTH || words[39] != 40;
}
#endif
