// Any memory may be the near end of a transfer. A card has to register it, or else copy it.
#include "support/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Buffers);

constexpr size_t size = MiB;

const std::byte table[size] = {std::byte{1}, std::byte{2}, std::byte{3}};

std::byte *map(int protection, int flags, int file = -1, void *place = nullptr) {
  void *pages = mmap(place, size, protection, flags | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
  EXPECT_NE(pages, MAP_FAILED);
  return static_cast<std::byte *>(pages);
}

// The previous PE's `source` holds `expected`.
void check_source(std::byte *box, const std::byte *source, const std::byte *expected) {
  for (const auto put : {shmem_putmem, shmem_putmem_nbi}) {
    std::memset(box, 0xff, size);
    shmem_barrier_all();
    put(box, source, size, next_pe());
    shmem_barrier_all();
    EXPECT_TRUE(holds(box, expected, size));
  }
}

void check_dest(std::byte *dest, std::byte *box) {
  std::memcpy(box, data_of(me()) + 1, size);
  shmem_barrier_all();
  shmem_getmem(dest, box, size, next_pe());
  EXPECT_TRUE(holds(dest, data_of(next_pe()) + 1, size));
  shmem_barrier_all();
}

TEST_P(Buffers, SymmetricOnesStillTakeAtomicsAfterALargeTransfer) {
  long *counter = variable(0L);
  auto *one = take<long>(size / sizeof(long)), *other = take<long>(size / sizeof(long));
  long count = 0;
  const auto check_atomic = [&] {
    shmem_barrier_all();
    EXPECT_EQ(shmem_long_atomic_fetch_add(counter, 1, next_pe()), count++);
  };
  shmem_putmem(one, other, size, next_pe());
  check_atomic();
  shmem_getmem(one, other, size, next_pe());
  check_atomic();
  shmem_long_max_reduce(SHMEM_TEAM_WORLD, one, other, size / sizeof(long));
  check_atomic();
}

TEST_P(Buffers, ReadOnlyOnesAreSources) {
  std::byte *box = take(size);
  check_source(box, table, table);

  std::byte *pages = map(PROT_READ | PROT_WRITE, MAP_PRIVATE);
  std::memcpy(pages, data_of(me()), size);
  mprotect(pages, size, PROT_READ);
  check_source(box, pages, data_of(previous_pe()));
  munmap(pages, size);
}

TEST_P(Buffers, OverlappingOnesAreInFlightTogether) {
  constexpr size_t parts = 4, step = 40 * KiB + 1;
  const auto length = [](size_t part) { return 300 * KiB - part % 2 * 2 * step; };
  const Bytes source(data_of(me()), data_of(me()) + size);
  std::byte *boxes = take(parts * length(0));
  for (size_t part = 0; part < parts; part++)
    shmem_putmem_nbi(boxes + part * length(0), &source[part * step], length(part), next_pe());
  shmem_barrier_all();
  for (size_t part = 0; part < parts; part++)
    EXPECT_TRUE(
        holds(boxes + part * length(0), data_of(previous_pe()) + part * step, length(part)));
}

// Truncating a file replaces its pages, and nothing tells a registration cache.
TEST_P(Buffers, AMappedFileServesBeforeAndAfterItIsRewritten) {
  std::byte *box = take(size);
  std::FILE *file = std::tmpfile();
  ASSERT_NE(file, nullptr);
  ASSERT_EQ(ftruncate(fileno(file), size), 0);
  std::byte *reading = map(PROT_READ, MAP_SHARED, fileno(file));
  std::byte *writing = map(PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file));
  for (size_t round = 0; round < 2; round++) {
    EXPECT_EQ(ftruncate(fileno(file), 0), 0);
    EXPECT_EQ(pwrite(fileno(file), data_of(me()) + 2 + round, size, 0), static_cast<ssize_t>(size));
    check_source(box, reading, data_of(previous_pe()) + 2 + round);
    check_source(box, writing, data_of(previous_pe()) + 2 + round);
    check_dest(writing, box);
  }
  munmap(reading, size);
  munmap(writing, size);
  std::fclose(file);
}

TEST_P(Buffers, NewPagesAtAnOldAddressAreTheOnesUsed) {
  std::byte *box = take(size);
  std::byte *pages = map(PROT_READ | PROT_WRITE, MAP_PRIVATE);
  for (size_t round = 0; round < 3; round++) {
    std::memcpy(pages, data_of(me()) + 2 + round, size);
    check_source(box, pages, data_of(previous_pe()) + 2 + round);
    check_dest(pages, box);
    if (round == 0)
      map(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, -1, pages);
    else
      madvise(pages, size, MADV_DONTNEED);
  }
  munmap(pages, size);
}

} // namespace
} // namespace job
