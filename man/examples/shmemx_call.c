#include <shmemx.h>
#include <stdio.h>

static void keep_longest(const void *word, size_t size, int pe, void *longest) {
  (void)word, (void)pe;
  if (size > *(size_t *)longest)
    *(size_t *)longest = size;
}

int main(void) {
  size_t longest = 0;
  shmem_init();
  const int handler = shmemx_call_register(keep_longest, &longest);
  shmemx_call(handler, "threads", 4 + shmem_my_pe() % 4, 0);
  shmemx_call_barrier();
  if (shmem_my_pe() == 0)
    printf("the longest word has %zu letters\n", longest);
  shmem_finalize();
  return 0;
}
