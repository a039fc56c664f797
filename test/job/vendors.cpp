// The vendors' names in shmemx.h. Most of their atomics, waits and reductions are tested beside
// the standard ones.
#include "support/memory.hpp"
#include "support/route.hpp"
#include "support/types.hpp"

#include <shmem-compat.h>

#include <algorithm>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Vendors);

// Each routine has three names: with a context, without, and the older one that lacks the x.
enum class Spelling { with_context, plain, old };
constexpr Spelling spellings[] = {Spelling::with_context, Spelling::plain, Spelling::old};

#define SPELT(name)                                                                                \
  [](Spelling spelling, auto... arguments) {                                                       \
    if (spelling == Spelling::with_context)                                                        \
      return shmemx_ctx_##name(SHMEM_CTX_DEFAULT, arguments...);                                   \
    return spelling == Spelling::plain ? shmemx_##name(arguments...) : shmem_##name(arguments...); \
  }

struct Transfers {
  const char *name;
  size_t width;
  void (*put)(Spelling, Address dest, Address source, size_t count, int pe);
  decltype(put) get;
};

#define TYPED(name, T) {#name, sizeof(T), SPELT(name##_put_nb), SPELT(name##_get_nb)},
#define SIZED(bits) {#bits " bits", (bits) / 8, SPELT(put##bits##_nb), SPELT(get##bits##_nb)},

const Transfers families[] = {{"mem", 1, SPELT(putmem_nb), SPELT(getmem_nb)},
                              RMA_BITS(SIZED) RMA_TYPES(TYPED)};

TEST_P(Vendors, NonBlockingTransfersOfEveryType) {
  for (const Transfers &family : families)
    for (const Spelling spelling : spellings) {
      SCOPED_TRACE(family.name);
      const size_t size = 3 * family.width;
      std::byte *box = take(size), *back = take(size);
      family.put(spelling, box, data_of(me()), 3, next_pe());
      shmem_quiet();
      family.get(spelling, back, box, 3, next_pe());
      shmem_barrier_all();
      EXPECT_TRUE(holds_only(box, Bytes(data_of(previous_pe()), data_of(previous_pe()) + size)));
      EXPECT_TRUE(holds_only(back, Bytes(data_of(me()), data_of(me()) + size)));
    }
}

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

void check_short_atomics(Spelling spelling, short *row, int at) {
  const auto call = [&](auto routine, auto... operands) {
    return routine(spelling, row + at, operands..., next_pe());
  };
  call(SPELT(short_set), -2);
  shmem_quiet();
  const std::vector<int> fetched{call(SPELT(short_finc)), call(SPELT(short_fadd), 3),
                                 call(SPELT(short_cswap), 1, 9), call(SPELT(short_cswap), 2, -9),
                                 call(SPELT(short_swap), 300)};
  EXPECT_EQ(fetched, (std::vector{-2, -1, 2, 2, -9}));
  call(SPELT(short_add), -400);
  call(SPELT(short_inc));
  shmem_barrier_all();
  const short last = call(SPELT(short_fetch));
  EXPECT_EQ(last, -99);
  EXPECT_EQ(std::count(row, row + 4, blank_value<short>()), 3);
}

TEST_P(Vendors, ShortAtomicsLeaveTheirNeighboursAlone) {
  for (const Spelling spelling : spellings)
    for (const int at : {1, 2})
      check_short_atomics(spelling, take<short>(4), at);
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
    EXPECT_EQ(shmem_local_ptr(word, pe), shmem_ptr(word, pe));
    if (shares_memory_with(pe))
      expected.push_back(pe);
  }
  EXPECT_EQ(shmemx_local_npes(), std::ssize(expected));
  EXPECT_EQ(shmem_local_npes(), std::ssize(expected));

  std::vector<int> pes(n_pes() + 1, -1);
  shmemx_local_pes(pes.data(), 1);
  EXPECT_EQ(pes[1], -1);
  shmem_local_pes(pes.data(), n_pes() + 1);
  expected.resize(pes.size(), -1);
  EXPECT_EQ(pes, expected);
}

template <class T>
void check_element(void (*put)(T *, T, int), T (*get)(const T *, int)) {
  T *box = take<T>();
  put(box, bits_of<T>(me()), next_pe());
  shmem_barrier_all();
  EXPECT_TRUE(holds_only(box, Bytes(data_of(previous_pe()), data_of(previous_pe()) + sizeof(T))));
  EXPECT_EQ(get(box, next_pe()), bits_of<T>(me()));
}

TEST_P(Vendors, SingleElementsOfFixedWidths) {
#define ELEMENT(name, T) check_element(shmemx_##name##_p, shmemx_##name##_g);
  OPEN_MPI_TYPES(ELEMENT)
}

TEST_P(Vendors, LocalCompletionFreesTheSource) {
  for (const size_t size : {size_t{8}, size_t{5000}, 1 * MiB}) {
    std::byte *box = take(size);
    Bytes source(data_of(me()), data_of(me()) + size);
    shmem_putmem_nbi(box, source.data(), size, next_pe());
    shmemx_local_complete();
    std::ranges::fill(source, blank);
    shmem_barrier_all();
    EXPECT_TRUE(holds(box, data_of(previous_pe()), size));
  }
}

TEST_P(Vendors, AThreadsQuietAndFenceCompleteItsGets) {
  const int *number = variable(me());
  shmemx_thread_register();
  for (const auto complete : {shmemx_thread_quiet, shmemx_thread_fence}) {
    int fetched = -1;
    shmem_int_get_nbi(&fetched, number, 1, next_pe());
    complete();
    EXPECT_EQ(fetched, next_pe());
  }
  shmemx_thread_unregister();
}

TEST(VendorsHeap, AHintedBlockIsSymmetric) {
  auto *word = static_cast<int *>(shmemx_malloc_with_hint(sizeof(int), SHMEM_HINT_ATOMICS));
  shmem_int_atomic_set(word, me(), next_pe());
  shmem_barrier_all();
  EXPECT_EQ(*word, previous_pe());
  shmem_free(word);
}

TEST(VendorsQueries, TheOldestNames) {
  EXPECT_EQ(my_pe(), me());
  EXPECT_EQ(num_pes(), n_pes());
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
