// Data arrives although one side or the other stays out of the library. A fault here is a hang.
#include "support/memory.hpp"

#include <atomic>
#include <sched.h>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Progress);

void poll_with_loads(long *flag, long value) {
  while (std::atomic_ref(*flag).load() != value)
    sched_yield();
}

// A token goes round the PEs. Each sends it, then stays outside the library until it comes back,
// so neither the sender's next call nor the receiver's can be what delivers it.
void pass_token_round(void (*send)(long *token, long lap), void (*poll)(long *token, long lap)) {
  long *token = variable(0L);
  for (long lap = 1; lap <= 3; lap++) {
    if (me() == 0)
      send(token, lap);
    poll(token, lap);
    EXPECT_EQ(*token, lap);
    if (me() != 0)
      send(token, lap);
  }
}

void put_token(long *token, long lap) { shmem_long_p(token, lap, next_pe()); }

TEST_P(Progress, PutsReachAPeThatPollsWithLoads) { pass_token_round(put_token, poll_with_loads); }

TEST_P(Progress, AtomicsReachAPeThatPollsWithLoads) {
  pass_token_round([](long *token, long) { shmem_long_atomic_inc(token, next_pe()); },
                   poll_with_loads);
}

TEST_P(Progress, TheLastOfABurstIsNotHeldBack) {
  pass_token_round(
      [](long *token, long lap) {
        static long noise[100];
        for (long &word : noise)
          shmem_long_p(&word, lap, next_pe());
        put_token(token, lap);
      },
      poll_with_loads);
}

TEST_P(Progress, APeMayPollWithAtomicsOnItself) {
  pass_token_round([](long *token, long lap) { shmem_long_atomic_set(token, lap, next_pe()); },
                   [](long *token, long lap) {
                     while (shmem_long_atomic_fetch(token, me()) != lap)
                       sched_yield();
                   });
}

TEST_P(Progress, APeMayPollWithTest) {
  pass_token_round(put_token, [](long *token, long lap) {
    while (shmem_long_test(token, SHMEM_CMP_EQ, lap) == 0)
      sched_yield();
  });
}

TEST_P(Progress, ASignalFollowsItsDataWithNoFurtherCall) {
  std::byte *block = take(MiB);
  long *signal = variable(0L);
  shmem_putmem_signal(block, data_of(me()), MiB, reinterpret_cast<uint64_t *>(signal), 1,
                      SHMEM_SIGNAL_SET, next_pe());
  poll_with_loads(signal, 1);
  EXPECT_TRUE(holds(block, data_of(previous_pe()), MiB));
}

TEST_P(Progress, APeOutsideTheLibraryServesGetsAtomicsAndQuiet) {
  std::byte *exposed = take(MiB), *inbox = take(MiB);
  std::memcpy(exposed, data_of(me()), MiB);
  long *counter = variable(5L), *done = variable(0L);
  if (me() == 0) {
    Bytes got(MiB);
    shmem_getmem(got.data(), exposed, MiB, last_pe());
    EXPECT_TRUE(holds(got.data(), data_of(last_pe()), MiB));
    EXPECT_EQ(shmem_long_atomic_fetch_inc(counter, last_pe()), 5);
    shmem_putmem(inbox, data_of(0), MiB, last_pe());
    shmem_quiet();
    shmem_long_p(done, 1, last_pe());
  }
  if (me() == last_pe()) {
    poll_with_loads(done, 1);
    EXPECT_TRUE(holds(inbox, data_of(0), MiB));
  }
}

} // namespace
} // namespace job
