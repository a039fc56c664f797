// What the checked code calls outside itself. The linker's --wrap sends each call of `name` to
// __wrap_name. The compiler calls the __tsan functions before each plain access.
#include "checker.hpp"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdarg>

using namespace weak_memory;

namespace {

long refuse(int error) {
  errno = error;
  return -1;
}

// A sleep has no time limit here, so a lost wake-up shows as a deadlock.
long futex(Site site, const std::uint32_t *word, int operation, std::uint32_t value) {
  system_call(site, false);
  if (operation == FUTEX_WAKE) {
    wake_sleepers(word);
    return 0;
  }
  expect(operation == FUTEX_WAIT_BITSET, "the futex operation is modelled");
  if (*word != value)
    return refuse(EAGAIN);
  sleep_on(word);
  return 0;
}

long membarrier(Site site, int command) {
  system_call(site, command == MEMBARRIER_CMD_PRIVATE_EXPEDITED && !is_membarrier_forbidden);
  return is_membarrier_forbidden ? refuse(EPERM) : 0;
}

} // namespace

extern "C" {

long __wrap_syscall(long number, ...) {
  expect(number == SYS_futex || number == SYS_membarrier, "the system call is modelled");
  std::va_list arguments;
  va_start(arguments, number);
  long result = 0;
  if (number == SYS_futex) {
    const auto *word = va_arg(arguments, const std::uint32_t *);
    const int operation = va_arg(arguments, int);
    result = futex(CALLING_SITE, word, operation, va_arg(arguments, std::uint32_t));
  } else {
    result = membarrier(CALLING_SITE, va_arg(arguments, int));
  }
  va_end(arguments);
  return result;
}

// There are two processors. A move to the second stands for the end of a visit to each of them.
int __wrap_sched_getaffinity(pid_t, std::size_t size, cpu_set_t *processors) {
  CPU_ZERO_S(size, processors);
  CPU_SET_S(0, size, processors);
  CPU_SET_S(1, size, processors);
  return 0;
}
int __wrap_sched_setaffinity(pid_t, std::size_t size, const cpu_set_t *processors) {
  system_call(CALLING_SITE, CPU_COUNT_S(size, processors) == 1 && CPU_ISSET_S(1, size, processors));
  return 0;
}

int __wrap_sched_yield() {
  let_others_run();
  return 0;
}
int __wrap_clock_nanosleep(clockid_t, int, const timespec *, timespec *) {
  let_others_run();
  return 0;
}

pthread_t __wrap_pthread_self() { return this_thread() + 1; }

// A mutex acquires and releases, and orders nothing else.
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
  const auto set = [](Word, Word value) { return value; };
  while (update(nullptr, {mutex, 1}, set, 1, Order::acquire) != 0)
    let_others_run();
  return 0;
}
int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex) {
  store(nullptr, {mutex, 1}, 0, Order::release);
  return 0;
}

void __tsan_init() {}
void __tsan_func_entry(void *) {}
void __tsan_func_exit() {}
void __tsan_vptr_update(void *address, void *) {
  note_write(CALLING_SITE, address, sizeof(void *));
}
void __tsan_read1(void *address) { note_read(CALLING_SITE, address, 1); }
void __tsan_read2(void *address) { note_read(CALLING_SITE, address, 2); }
void __tsan_read4(void *address) { note_read(CALLING_SITE, address, 4); }
void __tsan_read8(void *address) { note_read(CALLING_SITE, address, 8); }
void __tsan_read16(void *address) { note_read(CALLING_SITE, address, 16); }
void __tsan_read_range(void *address, std::size_t size) { note_read(CALLING_SITE, address, size); }
void __tsan_write1(void *address) { note_write(CALLING_SITE, address, 1); }
void __tsan_write2(void *address) { note_write(CALLING_SITE, address, 2); }
void __tsan_write4(void *address) { note_write(CALLING_SITE, address, 4); }
void __tsan_write8(void *address) { note_write(CALLING_SITE, address, 8); }
void __tsan_write16(void *address) { note_write(CALLING_SITE, address, 16); }
void __tsan_write_range(void *address, std::size_t size) {
  note_write(CALLING_SITE, address, size);
}

} // extern "C"
