// Global variables of every kind are symmetric.
#include "support/memory.hpp"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace job {
namespace {

long initialised[] = {11, 22, 33};
const long constant[] = {44, 55, 66};
char huge[200 * MiB];

// Constructors run before main, and so before the library is initialised.
long written_before_init;
const bool has_written = (written_before_init = getpid(), huge[100 * MiB] = 'x', true);

TEST(Globals, InitialisedOnesKeepTheirValues) {
  EXPECT_EQ(shmem_long_g(&initialised[1], next_pe()), 22);
  shmem_long_p(&initialised[2], me(), next_pe());
  shmem_barrier_all();
  EXPECT_EQ(initialised[2], previous_pe());
}

TEST(Globals, ConstantsAreSources) {
  long got[3];
  shmem_long_get(got, constant, 3, next_pe());
  EXPECT_TRUE(holds(got, constant, sizeof constant));

  static long sums[3];
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, sums, constant, 3);
  EXPECT_EQ(sums[2], 66 * n_pes());
}

// In a position-independent program, the loader gives such a constant each PE's own address.
TEST(Globals, ARelocatedConstantHasTheTargetsValue) {
  static int target;
  static int *const pointers[] = {&target, nullptr, &target};
  static long address;
  address = reinterpret_cast<long>(&target);
  shmem_barrier_all();

  const long theirs = shmem_long_g(&address, next_pe());
  const auto *words = reinterpret_cast<const long *>(pointers);
  long strided[2] = {};
  shmem_long_iget(strided, words, 1, 2, 2, next_pe());
  EXPECT_EQ(shmem_long_g(words, next_pe()), theirs);
  EXPECT_EQ(shmem_long_atomic_fetch(words, next_pe()), theirs);
  EXPECT_EQ(strided[1], theirs);
  EXPECT_EQ(shmem_long_g(words, me()), address);
  EXPECT_TRUE(shmem_addr_accessible(words, next_pe()));
  if (const auto *mapped = static_cast<const long *>(shmem_ptr(words, next_pe()))) {
    EXPECT_EQ(*mapped, theirs);
  }
}

TEST(Globals, WritesBeforeInitAreKept) {
  static long process_id;
  process_id = getpid();
  shmem_barrier_all();
  ASSERT_TRUE(has_written);
  EXPECT_EQ(shmem_long_g(&written_before_init, next_pe()), shmem_long_g(&process_id, next_pe()));
  EXPECT_EQ(shmem_char_g(&huge[100 * MiB], next_pe()), 'x');
}

TEST(Globals, AHugeArrayCostsNothingUntouched) {
  shmem_char_p(&huge[sizeof huge - 1], 'z', next_pe());
  shmem_barrier_all();
  EXPECT_EQ(huge[sizeof huge - 1], 'z');
  if (!pins_memory()) {
    EXPECT_LT(resident_bytes(huge, sizeof huge), sizeof huge / 8);
  }
}

// The check is made on the way out of the process, after main has finalized the library.
TEST(Globals, StayReadableAfterFinalize) {
  static int received = -1, expected;
  expected = previous_pe();
  shmem_int_p(&received, me(), next_pe());
  const int status = std::atexit([] {
    if (received != expected) {
      std::fprintf(stderr, "FAILED: after finalize a global is %d, not %d\n", received, expected);
      std::_Exit(EXIT_FAILURE);
    }
  });
  EXPECT_EQ(status, 0);
}

} // namespace
} // namespace job
