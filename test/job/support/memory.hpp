// Symmetric memory for tests, data to send, and checks of what arrived.
#pragma once

#include "job.hpp"

#include <cstring>
#include <vector>

namespace job {

using Bytes = std::vector<std::byte>;

// What memory holds until a test writes it. Not zero, which a stray write could pass for.
inline constexpr std::byte blank{0xa5};

template <class T>
T blank_value() {
  T value;
  std::memset(&value, static_cast<int>(blank), sizeof value);
  return value;
}

// Sizes on both sides of the points at which a library is likely to change protocol.
inline constexpr size_t threshold_sizes[] = {0,     1,     7,     8,     63,      64,         65,
                                             255,   1001,  1024,  4095,  4096,    4097,       8193,
                                             16383, 16384, 16385, 65537, 1 * MiB, 1 * MiB + 3};

// Up to 4 MiB of random bytes that differ from PE to PE, and that any PE can look up.
const std::byte *data_of(int pe);

// The first bytes of a PE's data as an integer, so that every bit of the type is in play.
template <class T>
T bits_of(int pe, size_t index = 0) {
  T value;
  std::memcpy(&value, data_of(pe) + index * sizeof value, sizeof value);
  return value;
}

// Whether the bytes at `actual` are `expected`. A failure names the first that is not.
testing::AssertionResult holds(const void *actual, const void *expected, size_t size);

// The same, and the bytes on each side are still blank. For memory that came from take().
testing::AssertionResult holds_only(const void *actual, const Bytes &expected);

// How much of a range is backed by memory.
size_t resident_bytes(const void *start, size_t size);

enum class Segment { heap, global };

// Blank symmetric memory that no PE has used since the last recycle(), so it may be written at
// once. Every PE must make the same calls.
void *take_bytes(size_t size);

template <class T = std::byte>
T *take(size_t count = 1) {
  return static_cast<T *>(take_bytes(count * sizeof(T)));
}

// A symmetric variable that has this value on every PE when the call returns. Collective.
template <class T>
T *variable(T value) {
  T *taken = take<T>();
  *taken = value;
  shmem_barrier_all();
  return taken;
}

// Takes back all that take() has given out. Collective.
void recycle();

// The fixture of tests that run twice, with take() giving memory of the heap and then of a global.
class OnEachSegment : public testing::TestWithParam<Segment> {
public:
  static std::string name_of(const testing::TestParamInfo<Segment> &info);

protected:
  void SetUp() override;
  void TearDown() override;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define SUITE_ON_EACH_SEGMENT(Suite)                                                               \
  class Suite : public OnEachSegment {};                                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Segment::heap, Segment::global), Suite::name_of)
// NOLINTEND(bugprone-macro-parentheses)

} // namespace job
