// Tests that fail on one PE. test_suite.py runs them to see that the job then fails too.
#include "support/job.hpp"

#include <shmem-compat.h>

namespace job {
namespace {

TEST(DISABLED_Failing, AndCarryingOn) {
  EXPECT_NE(me(), 1);
  shmem_barrier_all();
}

TEST(DISABLED_Failing, AndLeavingTheOthersWaiting) {
  static int never_set;
  ASSERT_NE(me(), 1);
  shmem_int_wait_until(&never_set, SHMEM_CMP_NE, 0);
}

TEST(DISABLED_Failing, ByTheOldestNameOfGlobalExit) {
  if (me() == 1)
    globalexit(7);
  shmem_barrier_all();
}

} // namespace
} // namespace job
