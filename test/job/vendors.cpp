// The vendors' names in shmemx.h.
#include "support/memory.hpp"

#include <shmemx.h>

#include <algorithm>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Vendors);

TEST_P(Vendors, NonBlockingTransfersIgnoreTheHandle) {
  const auto *data = reinterpret_cast<const long *>(data_of(me()));
  long *box = take<long>(8);
  void *handle = nullptr;
  shmemx_long_put_nb(box, data, 2, next_pe(), &handle);
  shmem_put64_nb(box + 2, data + 2, 2, next_pe(), nullptr);
  shmem_put_nb(box + 4, data + 4, 1, next_pe());
  shmemx_put_nb(box + 5, data + 5, 1, next_pe());
  shmemx_ctx_putmem_nb(SHMEM_CTX_DEFAULT, box + 6, data + 6, 2 * sizeof(long), next_pe());
  shmem_barrier_all();
  EXPECT_TRUE(holds_only(box, Bytes(data_of(previous_pe()), data_of(previous_pe()) + 64)));

  long back[8] = {};
  shmemx_long_get_nb(back, box, 2, next_pe(), &handle);
  shmem_get128_nb(back + 2, box + 2, 1, next_pe(), nullptr);
  shmem_get_nb(back + 4, box + 4, 1, next_pe());
  shmemx_get_nb(SHMEM_CTX_DEFAULT, back + 5, box + 5, 3, next_pe());
  shmem_quiet();
  EXPECT_TRUE(holds(back, data, sizeof back));
  EXPECT_EQ(handle, nullptr);
}

TEST_P(Vendors, ShortAtomicsLeaveTheirNeighboursAlone) {
  for (const int at : {1, 2}) {
    short *row = take<short>(4);
    short *word = row + at;
    shmemx_short_set(word, -2, next_pe());
    shmem_quiet();
    EXPECT_EQ(shmemx_short_finc(word, next_pe()), -2);
    EXPECT_EQ(shmem_short_fadd(word, 3, next_pe()), -1);
    EXPECT_EQ(shmemx_short_cswap(word, 1, 9, next_pe()), 2);
    EXPECT_EQ(shmemx_short_cswap(word, 2, -9, next_pe()), 2);
    EXPECT_EQ(shmemx_short_swap(word, 300, next_pe()), -9);
    shmemx_short_add(word, -400, next_pe());
    shmemx_short_inc(word, next_pe());
    shmem_barrier_all();
    EXPECT_EQ(shmemx_short_fetch(word, next_pe()), -99);
    EXPECT_EQ(std::count(row, row + 4, blank_value<short>()), 3);
  }
}

TEST_P(Vendors, ShortAtomicsContendForBothHalvesOfAWord) {
  constexpr int rounds = 100;
  auto *halves = reinterpret_cast<short *>(variable(0));
  for (int round = 0; round < rounds; round++) {
    shmemx_short_inc(halves, 0);
    shmemx_short_fadd(halves + 1, -2, 0);
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_short_g(halves, 0), rounds * n_pes());
  EXPECT_EQ(shmem_short_g(halves + 1, 0), -2 * rounds * n_pes());
}

TEST_P(Vendors, LocalPesAreThoseThatShareMemory) {
  int *word = take<int>();
  std::vector<int> expected;
  for (int pe = 0; pe < n_pes(); pe++) {
    EXPECT_EQ(shmemx_local_ptr(word, pe), shmem_ptr(word, pe));
    if (shares_memory_with(pe))
      expected.push_back(pe);
  }
  EXPECT_EQ(shmemx_local_npes(), std::ssize(expected));

  std::vector<int> pes(n_pes() + 1, -1);
  shmemx_local_pes(pes.data(), 1);
  EXPECT_EQ(pes[1], -1);
  shmem_local_pes(pes.data(), n_pes() + 1);
  expected.resize(pes.size(), -1);
  EXPECT_EQ(pes, expected);
}

TEST(VendorsClock, CountsSeconds) {
  const double before = shmemx_wtime();
  usleep(20000);
  const double passed = shmemx_wtime() - before;
  EXPECT_GE(passed, 0.02);
  EXPECT_LT(passed, 19);
}

} // namespace
} // namespace job
