#include "memory.hpp"

#include <algorithm>
#include <stdexcept>
#include <sys/mman.h>
#include <unistd.h>

namespace job {
namespace {

constexpr size_t scratch_size = 12 * MiB;
constexpr size_t guard_size = 64;

struct Scratch {
  std::byte *start = nullptr;
  size_t used = scratch_size; // All beyond this is blank.
};

alignas(guard_size) std::byte global_memory[scratch_size];
Scratch global{global_memory}, heap;
Scratch *current = nullptr;

void blank_again(Scratch &scratch) {
  std::memset(scratch.start, static_cast<int>(blank), scratch.used);
  scratch.used = guard_size;
  shmem_barrier_all();
}

std::vector<uint64_t> random_words(size_t count) {
  std::vector<uint64_t> words(count);
  uint64_t state = 1;
  for (uint64_t &word : words) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    word = state ^ (state >> 32);
  }
  return words;
}

} // namespace

const std::byte *data_of(int pe) {
  constexpr size_t shift_for_each_pe = 1021;
  static const auto words = random_words(4 * MiB / sizeof(uint64_t) + n_pes() * shift_for_each_pe);
  return reinterpret_cast<const std::byte *>(&words[pe * shift_for_each_pe]);
}

testing::AssertionResult holds(const void *actual, const void *expected, size_t size) {
  if (size == 0 || std::memcmp(actual, expected, size) == 0)
    return testing::AssertionSuccess();
  const auto *bytes = static_cast<const unsigned char *>(actual);
  const auto [is, should_be] =
      std::mismatch(bytes, bytes + size, static_cast<const unsigned char *>(expected));
  if (is == bytes + size)
    return testing::AssertionFailure() << "the right bytes came, but late";
  return testing::AssertionFailure() << "byte " << is - bytes << " of " << size << " is " << +*is
                                     << ", but should be " << +*should_be;
}

testing::AssertionResult holds_only(const void *actual, const Bytes &expected) {
  static const Bytes guard(guard_size, blank);
  const auto *bytes = static_cast<const std::byte *>(actual);
  if (!holds(bytes - guard_size, guard.data(), guard_size))
    return testing::AssertionFailure() << "memory before the buffer was written";
  if (!holds(bytes + expected.size(), guard.data(), guard_size))
    return testing::AssertionFailure() << "memory after the buffer was written";
  return holds(actual, expected.data(), expected.size());
}

size_t resident_bytes(const void *start, size_t size) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const uintptr_t first_page = reinterpret_cast<uintptr_t>(start) / page * page;
  std::vector<unsigned char> pages(size / page);
  if (mincore(reinterpret_cast<void *>(first_page), pages.size() * page, pages.data()) != 0)
    throw std::runtime_error("mincore failed");
  return page * std::count_if(pages.begin(), pages.end(), [](auto flags) { return flags & 1; });
}

void *take_bytes(size_t size) {
  const size_t with_guard = (size / guard_size + 2) * guard_size;
  if (current == nullptr || current->used + with_guard > scratch_size)
    throw std::logic_error("take() needs OnEachSegment, and recycle() between large buffers");
  std::byte *taken = current->start + current->used;
  current->used += with_guard;
  return taken;
}

void recycle() {
  shmem_barrier_all();
  blank_again(*current);
}

std::string OnEachSegment::name_of(const testing::TestParamInfo<Segment> &info) {
  return info.param == Segment::heap ? "heap" : "global";
}

void OnEachSegment::SetUp() {
  if (heap.start == nullptr)
    heap.start = static_cast<std::byte *>(shmem_align(guard_size, scratch_size));
  ASSERT_NE(heap.start, nullptr);
  current = GetParam() == Segment::heap ? &heap : &global;
  blank_again(*current); // The last test ended with a barrier.
}

void OnEachSegment::TearDown() { current = nullptr; }

} // namespace job
