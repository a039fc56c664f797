// The C and C++ libraries' functions that touch or hand out memory. The wrappers have the linker
// send the program's calls of each name to the __wrap_ function of that name.
#include "hooks/watched_thread.hpp"

#include <strings.h>
#include <sys/mman.h>

#undef NDEBUG // For the declaration of __assert_fail.
#include <cassert>
#include <cstdlib>
#include <new>

using namespace weft::hooks;

namespace {

// One call may have two sources and a destination, and each needs a run of its own. So each takes
// another byte of the call's instruction as its site. A change of run is rare, and slow.
void reads(const char *site, const void *source, std::size_t size) {
  if (is_checking() && size > 0)
    weft_log_slowly({site, false}, reinterpret_cast<Address>(source), size);
}
void writes(const char *site, const void *dest, std::size_t size) {
  if (is_checking() && size > 0)
    weft_log_slowly({site - 3, true}, reinterpret_cast<Address>(dest), size);
}
void copies(const char *site, const void *dest, const void *source, std::size_t size) {
  reads(site, source, size);
  writes(site, dest, size);
}

std::size_t string_bytes(const char *text, std::size_t most = SIZE_MAX / 2) {
  return is_checking() ? std::min(strnlen(text, most) + 1, most) : 0;
}

void *allocated(void *block, std::size_t size) {
  after_allocating(block, size);
  return block;
}

} // namespace

// NOLINTBEGIN(bugprone-*, clang-analyzer-security.insecureAPI.strcpy)
#define WEFT_COPY(name, function)                                                                  \
  WEFT_HOOK void *name(void *dest, const void *source, std::size_t size) {                         \
    copies(WEFT_CALLER, dest, source, size);                                                       \
    return function(dest, source, size);                                                           \
  }
#define WEFT_FILL(name)                                                                            \
  WEFT_HOOK void *name(void *dest, int value, std::size_t size) {                                  \
    writes(WEFT_CALLER, dest, size);                                                               \
    return memset(dest, value, size);                                                              \
  }
#define WEFT_COMPARE(name)                                                                         \
  WEFT_HOOK int name(const void *one, const void *other, std::size_t size) {                       \
    reads(WEFT_CALLER, one, size);                                                                 \
    reads(WEFT_CALLER, other, size);                                                               \
    return memcmp(one, other, size);                                                               \
  }
WEFT_COPY(__wrap_memcpy, memcpy)
WEFT_COPY(__wrap_memmove, memmove)
WEFT_COPY(__wrap_mempcpy, mempcpy)
WEFT_FILL(__wrap_memset)
WEFT_COMPARE(__wrap_memcmp)
WEFT_COMPARE(__wrap_bcmp)
// Clang calls these from version 15 on.
WEFT_COPY(__tsan_memcpy, memcpy)
WEFT_COPY(__tsan_memmove, memmove)
WEFT_FILL(__tsan_memset)

WEFT_HOOK void __wrap_bcopy(const void *source, void *dest, std::size_t size) {
  copies(WEFT_CALLER, dest, source, size);
  memmove(dest, source, size);
}
WEFT_HOOK void __wrap_bzero(void *dest, std::size_t size) {
  writes(WEFT_CALLER, dest, size);
  memset(dest, 0, size);
}
WEFT_HOOK char *__wrap_strcpy(char *dest, const char *source) {
  copies(WEFT_CALLER, dest, source, string_bytes(source));
  return strcpy(dest, source);
}
WEFT_HOOK char *__wrap_strncpy(char *dest, const char *source, std::size_t size) {
  reads(WEFT_CALLER, source, string_bytes(source, size));
  writes(WEFT_CALLER, dest, size);
  return strncpy(dest, source, size);
}
WEFT_HOOK std::size_t __wrap_strlen(const char *text) {
  reads(WEFT_CALLER, text, string_bytes(text));
  return strlen(text);
}
WEFT_HOOK int __wrap_strcmp(const char *one, const char *other) {
  std::size_t same = 0;
  while (is_checking() && one[same] != '\0' && one[same] == other[same])
    ++same;
  reads(WEFT_CALLER, one, same + 1);
  reads(WEFT_CALLER, other, same + 1);
  return strcmp(one, other);
}

WEFT_HOOK void *__wrap_malloc(std::size_t size) { return allocated(malloc(size), size); }
WEFT_HOOK void *__wrap_calloc(std::size_t count, std::size_t size) {
  return allocated(calloc(count, size), count * size);
}
WEFT_HOOK void *__wrap_realloc(void *block, std::size_t size) {
  before_freeing();
  return allocated(realloc(block, size), size);
}
WEFT_HOOK void *__wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return allocated(aligned_alloc(alignment, size), size);
}
WEFT_HOOK int __wrap_posix_memalign(void **block, std::size_t alignment, std::size_t size) {
  const int error = posix_memalign(block, alignment, size);
  allocated(error == 0 ? *block : nullptr, size);
  return error;
}
WEFT_HOOK void __wrap_free(void *block) {
  before_freeing();
  free(block);
}

// The operators new and delete, for objects and for arrays.
WEFT_HOOK void *__wrap__Znwm(std::size_t size) { return allocated(operator new(size), size); }
WEFT_HOOK void *__wrap__Znam(std::size_t size) { return allocated(operator new[](size), size); }
WEFT_HOOK void __wrap__ZdlPv(void *block) { before_freeing(), operator delete(block); }
WEFT_HOOK void __wrap__ZdaPv(void *block) { before_freeing(), operator delete[](block); }
WEFT_HOOK void __wrap__ZdlPvm(void *block, std::size_t) { __wrap__ZdlPv(block); }
WEFT_HOOK void __wrap__ZdaPvm(void *block, std::size_t) { __wrap__ZdaPv(block); }

// A race is often why a program gives up.
WEFT_HOOK void __wrap_abort() {
  before_aborting();
  abort();
}
WEFT_HOOK void __wrap___assert_fail(const char *text, const char *file, unsigned line,
                                    const char *function) {
  before_aborting();
  __assert_fail(text, file, line, function);
}
// NOLINTEND(bugprone-*, clang-analyzer-security.insecureAPI.strcpy)
