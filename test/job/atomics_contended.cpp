// Atomics stay atomic when every PE, near and far, works on one word, its owner included.
#include "support/memory.hpp"

#include <algorithm>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(ContendedAtomics);

constexpr int rounds = 100;

// Whether the PEs between them drew each of the numbers below rounds * n_pes once.
bool drawn_once_each(const std::vector<long> &drawn) {
  const int total = rounds * n_pes();
  long *all = take<long>(total);
  shmem_long_put(&all[rounds * me()], drawn.data(), rounds, 0);
  shmem_barrier_all();
  long wrong = 0;
  if (me() == 0) {
    std::sort(all, all + total);
    for (int i = 0; i < total; i++)
      wrong += all[i] != i;
  }
  return sum_over_pes(wrong) == 0;
}

TEST_P(ContendedAtomics, FetchIncHandsOutEachTicketOnce) {
  long *counter = variable(0L);
  std::vector<long> tickets(rounds);
  for (long &ticket : tickets)
    ticket = shmem_long_atomic_fetch_inc(counter, last_pe());
  EXPECT_TRUE(drawn_once_each(tickets));
}

TEST_P(ContendedAtomics, SoDoesFetchAddWithManyInFlight) {
  long *counter = variable(0L);
  std::vector<long> tickets(rounds);
  for (long &ticket : tickets)
    shmem_long_atomic_fetch_add_nbi(&ticket, counter, 1, last_pe());
  shmem_quiet();
  EXPECT_TRUE(drawn_once_each(tickets));
}

TEST_P(ContendedAtomics, DifferentOperationsShareAWord) {
  int *counter = variable(0);
  for (int round = 0; round < rounds / 4; round++) {
    shmem_int_atomic_inc(counter, 0);
    shmem_int_atomic_add(counter, 10, 0);
    int guess = shmem_int_atomic_fetch(counter, 0), seen;
    while ((seen = shmem_int_atomic_compare_swap(counter, guess, guess + 100, 0)) != guess)
      guess = seen;
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_atomic_fetch(counter, 0), 111 * (rounds / 4) * n_pes());
}

TEST_P(ContendedAtomics, SwapLosesNoValue) {
  double *slot = variable(0.0);
  double balance = 0;
  for (int round = 1; round <= rounds; round++) {
    const double mine = me() * rounds + round;
    balance += mine - shmem_double_atomic_swap(slot, mine, 0);
  }
  const long still_in_slot = sum_over_pes(static_cast<long>(balance));
  EXPECT_EQ(shmem_double_atomic_fetch(slot, 0), still_in_slot);
}

TEST_P(ContendedAtomics, EachPeKeepsItsOwnBit) {
  auto *word = variable<uint64_t>(0);
  const uint64_t bit = uint64_t{1} << (63 - me());
  for (int round = 0; round < rounds / 4; round++) {
    EXPECT_EQ(shmem_uint64_atomic_fetch_or(word, bit, 0) & bit, 0U);
    EXPECT_EQ(shmem_uint64_atomic_fetch_and(word, ~bit, 0) & bit, bit);
    EXPECT_EQ(shmem_uint64_atomic_fetch_xor(word, bit, 0) & bit, 0U);
    EXPECT_EQ(shmem_uint64_atomic_fetch_xor(word, bit, 0) & bit, bit);
  }
}

// More than any queue holds, with every PE sending to every PE at once.
TEST_P(ContendedAtomics, FloodsOfAddsAllLand) {
  const long each = 4000 / n_pes();
  long *total = variable(0L);
  for (long i = 0; i < each * n_pes(); i++)
    shmem_long_atomic_add(total, me() + 1, i % n_pes());
  shmem_barrier_all();
  EXPECT_EQ(*total, each * n_pes() * (n_pes() + 1) / 2);
}

} // namespace
} // namespace job
