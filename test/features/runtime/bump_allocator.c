/* A program's own malloc, which hands out one of its global variables. */
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no memcpy_s. */

static char arena[1L << 30];
static atomic_size_t used;

void *aligned_alloc(size_t alignment, size_t size) {
  alignment = alignment < 16 ? 16 : alignment;
  const size_t start = atomic_fetch_add(&used, size + alignment + sizeof size) + sizeof size;
  if (start + alignment + size > sizeof arena)
    return NULL;
  char *block = arena + start + -(uintptr_t)(arena + start) % alignment;
  memcpy(block - sizeof size, &size, sizeof size);
  return block;
}

int posix_memalign(void **block, size_t alignment, size_t size) {
  return !(*block = aligned_alloc(alignment, size));
}

void *memalign(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
void *malloc(size_t size) { return aligned_alloc(1, size); }
void *calloc(size_t count, size_t size) { return aligned_alloc(1, count * size); }

/* A real allocator writes to what is freed too. */
void free(void *block) {
  if (block)
    memset(block, 0xdd, ((size_t *)block)[-1]);
}

void *realloc(void *old, size_t size) {
  void *block = aligned_alloc(1, size);
  const size_t old_size = old ? ((size_t *)old)[-1] : 0;
  return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */
