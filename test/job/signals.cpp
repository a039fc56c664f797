// Puts with a signal, and signals alone.
#include "support/memory.hpp"
#include "support/route.hpp"
#include "support/types.hpp"

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Signals);

using PutSignal = void(const Route &, Address dest, Address source, size_t count, uint64_t *signal,
                       uint64_t value, int operation, int pe);

struct Family {
  const char *name;
  size_t width;
  PutSignal *blocking, *nbi;
};

#define FAMILY(put, width)                                                                         \
  Family { #put, width, ROUTED(put##_signal), ROUTED(put##_signal_nbi) }
#define TYPED(name, T) FAMILY(name##_put, sizeof(T)),
#define SIZED(bits) FAMILY(put##bits, (bits) / 8),

const Family mem = FAMILY(putmem, 1);
const Family families[] = {mem, RMA_TYPES(TYPED) RMA_BITS(SIZED)};

// Nothing but the signal tells the receiver that the data is there.
void check(const Family &family, const Route &route, size_t count) {
  SCOPED_TRACE(testing::Message() << family.name << " of " << count << " with " << route.name);
  const size_t size = count * family.width;
  const Bytes expected(data_of(previous_pe()), data_of(previous_pe()) + size);
  const auto before = blank_value<uint64_t>(), value = bits_of<uint64_t>(previous_pe());
  std::byte *first = take(size), *second = take(size);
  auto *set = take<uint64_t>(), *added = take<uint64_t>();

  Bytes source(data_of(me()), data_of(me()) + size + 1);
  family.blocking(route, first, source.data(), count, set, bits_of<uint64_t>(me()),
                  SHMEM_SIGNAL_SET, route.next());
  std::memset(source.data(), 0, source.size());
  EXPECT_EQ(shmem_signal_wait_until(set, SHMEM_CMP_NE, before), value);
  EXPECT_TRUE(holds_only(first, expected));

  family.nbi(route, second, data_of(me()), count, added, bits_of<uint64_t>(me()), SHMEM_SIGNAL_ADD,
             route.next());
  EXPECT_EQ(shmem_signal_wait_until(added, SHMEM_CMP_NE, before), before + value);
  EXPECT_TRUE(holds_only(second, expected));
  route.quiet();
}

TEST_P(Signals, EveryType) {
  for (const Family &family : families)
    for (const Route &route : routes())
      check(family, route, 5);
}

TEST_P(Signals, SizesAroundThresholds) {
  for (const size_t size : threshold_sizes)
    check(mem, no_context, size);
}

TEST_P(Signals, SetAndAddWithoutData) {
  const auto set = ROUTED(signal_set);
  const auto add = ROUTED(signal_add);
  for (const Route &route : routes()) {
    SCOPED_TRACE(route.name);
    auto *signal = take<uint64_t>();
    set(route, signal, bits_of<uint64_t>(me()), route.next());
    route.complete_everywhere();
    EXPECT_EQ(shmem_signal_fetch(signal), bits_of<uint64_t>(previous_pe()));
    shmem_sync_all();
    add(route, signal, uint64_t{1} << 40, route.next());
    route.complete_everywhere();
    EXPECT_EQ(shmem_signal_fetch(signal), bits_of<uint64_t>(previous_pe()) + (uint64_t{1} << 40));
  }
}

TEST_P(Signals, OneSignalCountsEverySender) {
  constexpr int each = 50;
  auto *arrived = variable<uint64_t>(0);
  int *inbox = take<int>(each * n_pes());
  for (int i = each * me(); i < each * (me() + 1); i++)
    shmem_int_put_signal(&inbox[i], &i, 1, arrived, 1, SHMEM_SIGNAL_ADD, 0);
  if (me() != 0)
    return;
  const uint64_t all = each * n_pes();
  EXPECT_EQ(shmem_signal_wait_until(arrived, SHMEM_CMP_GE, all), all);
  for (int i = 0; i < each * n_pes(); i++)
    EXPECT_EQ(inbox[i], i);
}

TEST_P(Signals, WaitReturnsTheValueThatSatisfiedIt) {
  constexpr uint64_t high = uint64_t{1} << 63;
  auto *signal = variable(high);
  EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_EQ, high), high);
  EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_NE, 0), high);
  EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_GT, 1), high);
  EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_GE, 1), high);
  EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_LT, UINT64_MAX), high);
  EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_LE, UINT64_MAX), high);
}

} // namespace
} // namespace job
