// The collectives that move data: broadcast, collect, fcollect, alltoall and alltoalls.
#include "support/group.hpp"
#include "support/memory.hpp"
#include "support/route.hpp"
#include "support/types.hpp"

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Collectives);

using Broadcast = int(const Group &, Address dest, Address source, size_t count, int root);
using Exchange = int(const Group &, Address dest, Address source, size_t count);
using StridedExchange = int(const Group &, Address dest, Address source, ptrdiff_t dest_stride,
                            ptrdiff_t source_stride, size_t count);

struct Family {
  const char *name;
  size_t width;
  Broadcast *broadcast;
  Exchange *collect, *fcollect, *alltoall;
  StridedExchange *alltoalls;
};

#define FAMILY(name, width, ON, before, after)                                                     \
  Family {                                                                                         \
    name, width, ON(before##broadcast##after), ON(before##collect##after),                         \
        ON(before##fcollect##after), ON(before##alltoall##after), ON(before##alltoalls##after)     \
  }
#define TYPED(name, T) FAMILY(#name, sizeof(T), ON_TEAM, name##_, ),

const Family mem = FAMILY("mem", 1, ON_TEAM, , mem);
const Family typed[] = {RMA_TYPES(TYPED)};
const Family on_active_sets[] = {FAMILY("32 bits", 4, ON_ACTIVE_SET, , 32),
                                 FAMILY("64 bits", 8, ON_ACTIVE_SET, , 64)};

// One call. A PE's source holds its data until the call returns, and is then overwritten at once,
// which shows up any PE that reads it later.
class Call {
public:
  Call(const char *routine, const Family &family, const Group &group, size_t count)
      : trace_(__FILE__, __LINE__,
               testing::Message() << routine << " of " << count << " of " << family.name << " on "
                                  << group.name),
        group_(group) {}

  void check(size_t source_size, size_t dest_size, const Bytes &expected, auto call) const {
    std::byte *source = take(source_size), *dest = take(dest_size);
    std::memcpy(source, data_of(me()), source_size);
    if (!group_.join())
      return;
    EXPECT_EQ(call(dest, source), 0);
    EXPECT_TRUE(holds(source, data_of(me()), source_size));
    std::memset(source, 0, source_size);
    EXPECT_TRUE(holds_only(dest, expected));
  }

private:
  testing::ScopedTrace trace_;
  const Group &group_;
};

void append(Bytes &bytes, const std::byte *more, size_t size) {
  bytes.insert(bytes.end(), more, more + size);
}

void check_broadcast(const Family &family, const Group &group, size_t count, int root) {
  const size_t size = count * family.width;
  const std::byte *sent = data_of(group.world_pe(root));
  const bool left_alone = group.is_active_set && group.rank() == root;
  Call("broadcast", family, group, count)
      .check(size, size, left_alone ? Bytes(size, blank) : Bytes(sent, sent + size),
             [&](void *dest, void *source) {
               return family.broadcast(group, dest, source, count, root);
             });
}

void check_fcollect(const Family &family, const Group &group, size_t count) {
  const size_t size = count * family.width;
  Bytes expected;
  for (int rank = 0; rank < group.size; rank++)
    append(expected, data_of(group.world_pe(rank)), size);
  Call("fcollect", family, group, count)
      .check(size, expected.size(), expected,
             [&](void *dest, void *source) { return family.fcollect(group, dest, source, count); });
}

// The PEs give all, none and half of `most` in turn.
void check_collect(const Family &family, const Group &group, size_t most) {
  const auto count_of = [&](int rank) { return rank % 3 == 0 ? most : rank % 3 / 2 * (most / 2); };
  Bytes expected;
  for (int rank = 0; rank < group.size; rank++)
    append(expected, data_of(group.world_pe(rank)), count_of(rank) * family.width);
  Call("collect", family, group, most)
      .check(most * family.width, expected.size(), expected, [&](void *dest, void *source) {
        return family.collect(group, dest, source, count_of(group.rank()));
      });
}

void check_alltoall(const Family &family, const Group &group, size_t count) {
  const size_t size = count * family.width;
  Bytes expected;
  for (int rank = 0; rank < group.size; rank++)
    append(expected, data_of(group.world_pe(rank)) + std::max(group.rank(), 0) * size, size);
  Call("alltoall", family, group, count)
      .check(expected.size(), expected.size(), expected,
             [&](void *dest, void *source) { return family.alltoall(group, dest, source, count); });
}

void check_alltoalls(const Family &family, const Group &group, size_t count, size_t dest_stride,
                     size_t source_stride) {
  const size_t width = family.width, total = group.size * count;
  const size_t my_first = std::max(group.rank(), 0) * count;
  Bytes expected(total * dest_stride * width, blank);
  for (size_t i = 0; i < total; i++) {
    const std::byte *source = data_of(group.world_pe(i / count));
    std::memcpy(&expected[i * dest_stride * width],
                source + (my_first + i % count) * source_stride * width, width);
  }
  Call("alltoalls", family, group, count)
      .check(total * source_stride * width, expected.size(), expected,
             [&](void *dest, void *source) {
               return family.alltoalls(group, dest, source, dest_stride, source_stride, count);
             });
}

void check_all(const Family &family, const Group &group, size_t count) {
  check_broadcast(family, group, count, group.size / 2);
  check_fcollect(family, group, count);
  check_collect(family, group, count);
  check_alltoall(family, group, count);
  check_alltoalls(family, group, count, 2, 3);
}

TEST_P(Collectives, EveryType) {
  for (const Family &family : typed)
    check_all(family, reversed_world(), 3);
}

TEST_P(Collectives, EveryTeam) {
  for (const Group &team : teams())
    for (const size_t count : {0, 1, 101})
      check_all(mem, team, count);
}

TEST_P(Collectives, EveryActiveSet) {
  for (const Family &family : on_active_sets)
    for (const Group &set : active_sets())
      for (const size_t count : {0, 1, 101})
        check_all(family, set, count);
}

TEST_P(Collectives, EveryRoot) {
  for (int root = 0; root < n_pes(); root++) {
    check_broadcast(mem, world(), 9, root);
    check_broadcast(mem, world(), 20 * KiB, root);
    check_broadcast(on_active_sets[1], active_sets()[0], 9, root);
  }
}

TEST_P(Collectives, SizesAroundThresholds) {
  for (const size_t size : threshold_sizes) {
    const size_t block = std::min(size, 2 * MiB / n_pes() + 1);
    check_broadcast(mem, world(), size, last_pe());
    check_fcollect(mem, world(), block);
    if (size >= MiB)
      recycle();
    check_collect(mem, world(), block);
    check_alltoall(mem, world(), block);
    if (size >= 64 * KiB)
      recycle();
  }
}

TEST_P(Collectives, AlltoallsStrides) {
  check_alltoalls(mem, world(), 5, 1, 1);
  check_alltoalls(mem, world(), 5, 1, 4);
  check_alltoalls(mem, world(), 5, 4, 1);
  check_alltoalls(on_active_sets[1], active_sets()[0], 300, 3, 2);
}

TEST_P(Collectives, BroadcastInPlace) {
  for (const Group &group : {world(), active_sets()[0]})
    for (const size_t size : {size_t{8}, 4 * KiB, MiB}) {
      const Family &family = group.is_active_set ? on_active_sets[1] : mem;
      std::byte *buffer = take(size);
      std::memcpy(buffer, data_of(me()), size);
      shmem_barrier_all();
      family.broadcast(group, buffer, buffer, size / family.width, last_pe());
      EXPECT_TRUE(holds(buffer, data_of(last_pe()), size)) << size << " on " << group.name;
    }
}

} // namespace
} // namespace job
