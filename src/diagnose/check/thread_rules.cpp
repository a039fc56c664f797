#include "diagnose/check/thread_rules.hpp"

#include "diagnose/check/checker.hpp"
#include "runtime/lifecycle.hpp"

namespace weft::diagnose {

void ThreadRules::on_enter(Routine routine) {
  const int level = runtime::thread_level();
  if (++inside_ > 1 && level == SHMEM_THREAD_SERIALIZED)
    fail(routine, "another thread is in the library, but the thread level is "
                  "SHMEM_THREAD_SERIALIZED; ask shmem_init_thread for SHMEM_THREAD_MULTIPLE");
  if (pthread_equal(pthread_self(), main_thread_))
    return;
  if (level < SHMEM_THREAD_SERIALIZED)
    fail(routine,
         "this is not the thread that initialised the library, but the thread level is "
         "SHMEM_THREAD_{}; ask shmem_init_thread for SHMEM_THREAD_MULTIPLE",
         level == SHMEM_THREAD_SINGLE ? "SINGLE" : "FUNNELED");
  if (!runtime::is_thread_level_stated())
    warn(routine, "a second thread calls the library, which only shmem_init_thread allows");
}

void ThreadRules::check_owner(Routine routine, const weft_context &context) {
  if (context.is_open() && context.owner && !pthread_equal(pthread_self(), *context.owner))
    fail(routine, "the context is SHMEM_CTX_PRIVATE to another thread; let each thread create its "
                  "own, or leave that option out");
}

} // namespace weft::diagnose
