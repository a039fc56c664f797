// Contiguous puts and gets, blocking and not.
#include "support/memory.hpp"
#include "support/route.hpp"
#include "support/types.hpp"

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(PutGet);

using Transfer = void(const Route &, Address dest, Address source, size_t count, int pe);

struct Family {
  const char *name;
  size_t width;
  Transfer *put, *put_nbi, *get, *get_nbi;
};

#define FAMILY(name, width, put, get)                                                              \
  Family { name, width, ROUTED(put), ROUTED(put##_nbi), ROUTED(get), ROUTED(get##_nbi) }
#define TYPED(name, T) FAMILY(#name, sizeof(T), name##_put, name##_get),
#define SIZED(bits) FAMILY(#bits " bits", (bits) / 8, put##bits, get##bits),

const Family mem = FAMILY("mem", 1, putmem, getmem);
const Family typed[] = {RMA_TYPES(TYPED)};
const Family sized[] = {mem, RMA_BITS(SIZED)};

// Checks all four routines. The buffers start `offset` bytes past an aligned address.
void check(const Family &family, const Route &route, size_t count, size_t offset = 0) {
  SCOPED_TRACE(testing::Message() << count << " of " << family.name << " at offset " << offset
                                  << " with " << route.name);
  const size_t size = count * family.width;
  const auto take_buffer = [&] { return take(offset + size) + offset; };
  std::byte *put = take_buffer(), *put_nbi = take_buffer(), *exposed = take_buffer();
  std::memcpy(exposed, data_of(me()), size);

  // A blocking put has finished with its source when it returns.
  Bytes source(offset + size + 1);
  std::memcpy(&source[offset], data_of(me()), size);
  family.put(route, put, &source[offset], count, route.next());
  std::memset(source.data(), 0, source.size());
  family.put_nbi(route, put_nbi, exposed, count, route.next());
  route.complete_everywhere();

  const Bytes from_previous(data_of(previous_pe()), data_of(previous_pe()) + size);
  EXPECT_TRUE(holds_only(put, from_previous));
  EXPECT_TRUE(holds_only(put_nbi, from_previous));

  const Bytes from_next(data_of(next_pe()), data_of(next_pe()) + size);
  std::byte *got = take_buffer(), *got_nbi = take_buffer();
  family.get(route, got, exposed, count, route.next());
  EXPECT_TRUE(holds_only(got, from_next));
  family.get_nbi(route, got_nbi, exposed, count, route.next());
  route.quiet();
  EXPECT_TRUE(holds_only(got_nbi, from_next));
}

TEST_P(PutGet, EveryType) {
  for (const Family &family : typed)
    for (const Route &route : routes())
      check(family, route, 5);
}

TEST_P(PutGet, SizedFormsAtAnyAlignment) {
  for (const Family &family : sized)
    for (const Route &route : routes()) {
      check(family, route, 5);
      check(family, route, 1, 1);
      check(family, route, 37, 8);
    }
}

TEST_P(PutGet, SizesAroundThresholds) {
  for (const size_t size : threshold_sizes) {
    check(mem, no_context, size);
    recycle();
    check(mem, routes().back(), size, 3);
    recycle();
  }
}

template <class T>
void check_element(const char *name, void (*p)(const Route &, T *, T, int),
                   T (*g)(const Route &, const T *, int)) {
  const auto value_of = [](int pe) {
    if constexpr (std::is_integral_v<T>)
      return bits_of<T>(pe);
    else
      return T(pe + 1) / 3;
  };
  for (const Route &route : routes()) {
    SCOPED_TRACE(testing::Message() << name << " with " << route.name);
    T *cells = take<T>(3);
    p(route, &cells[1], value_of(me()), route.next());
    route.complete_everywhere();
    EXPECT_EQ(cells[1], value_of(previous_pe()));
    EXPECT_EQ(g(route, &cells[1], route.next()), value_of(me()));
    EXPECT_TRUE(holds(&cells[0], Bytes(sizeof(T), blank).data(), sizeof(T)));
    EXPECT_TRUE(holds(&cells[2], Bytes(sizeof(T), blank).data(), sizeof(T)));
  }
}

TEST_P(PutGet, SingleElementsOfEveryType) {
#define CHECK(name, T) check_element<T>(#name, ROUTED(name##_p), ROUTED(name##_g));
  RMA_TYPES(CHECK)
}

TEST_P(PutGet, EveryPeReachesEveryPeAndItself) {
  long *inbox = take<long>(n_pes());
  for (int pe = 0; pe < n_pes(); pe++)
    shmem_long_p(&inbox[me()], 100L * me() + pe, pe);
  shmem_barrier_all();
  for (int pe = 0; pe < n_pes(); pe++) {
    EXPECT_EQ(inbox[pe], 100L * pe + me());
    EXPECT_EQ(shmem_long_g(&inbox[me()], pe), 100L * me() + pe);
  }
}

TEST_P(PutGet, GetsFillPrivateMemory) {
  std::byte *exposed = take(MiB);
  std::memcpy(exposed, data_of(me()), MiB);
  shmem_barrier_all();
  std::byte on_stack[100];
  Bytes on_heap(MiB);
  shmem_getmem_nbi(on_stack, exposed, sizeof on_stack, next_pe());
  shmem_getmem_nbi(on_heap.data(), exposed, MiB, next_pe());
  shmem_quiet();
  EXPECT_TRUE(holds(on_stack, data_of(next_pe()), sizeof on_stack));
  EXPECT_TRUE(holds(on_heap.data(), data_of(next_pe()), MiB));
}

// More operations than any queue or pool holds, and in both directions at once.
TEST_P(PutGet, FloodsOfSmallOperationsAllComplete) {
  constexpr size_t count = 5000;
  long *words = take<long>(count);
  for (size_t i = 0; i < count; i++)
    shmem_long_p(&words[i], bits_of<long>(me(), i), next_pe());
  shmem_barrier_all();
  EXPECT_TRUE(holds(words, data_of(previous_pe()), count * sizeof(long)));

  std::vector<long> fetched(count);
  for (size_t i = 0; i < count; i++)
    shmem_long_get_nbi(&fetched[i], &words[i], 1, next_pe());
  shmem_quiet();
  EXPECT_TRUE(holds(fetched.data(), data_of(me()), count * sizeof(long)));
}

TEST_P(PutGet, EmptyTransfersNeedNoAddress) {
  long *word = take<long>();
  shmem_putmem(nullptr, nullptr, 0, next_pe());
  shmem_getmem(nullptr, nullptr, 0, next_pe());
  shmem_long_put_nbi(word, nullptr, 0, next_pe());
  shmem_long_get_nbi(word, nullptr, 0, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(*word, blank_value<long>());
}

} // namespace
} // namespace job
