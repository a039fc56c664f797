// The vocabulary that every layer shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

namespace weft {

// A PE's number in the whole job. A number within a team is a plain int.
enum class WorldPe : int {};
constexpr int number(WorldPe pe) { return static_cast<int>(pe); }

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

// Structures are laid out at compile time, so they must suit every processor of the architecture.
// Data that must share a line fits the shortest, and data that must not is padded to the longest,
// which on AArch64 is the A64FX's. memory::cache_line_size() gives this processor's.
inline constexpr std::size_t shortest_cache_line = 64;
#if defined(__x86_64__)
inline constexpr std::size_t cache_line = 64;
#else
inline constexpr std::size_t cache_line = 256;
#endif

constexpr std::size_t operator""_KiB(unsigned long long count) { return count << 10; }
constexpr std::size_t operator""_MiB(unsigned long long count) { return count << 20; }
constexpr std::size_t operator""_GiB(unsigned long long count) { return count << 30; }
inline constexpr std::size_t any_size = SIZE_MAX;

constexpr std::size_t round_down(std::size_t value, std::size_t unit) {
  return value / unit * unit;
}
constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return round_down(value + unit - 1, unit);
}

// A size that overflows becomes one that no range check or allocation lets through.
constexpr std::size_t saturating_product(std::size_t left, std::size_t right) {
  std::size_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? any_size : product;
}

template <class T>
requires std::is_trivially_copyable_v<T> Bytes bytes_of(const T &object) {
  return std::as_bytes(std::span(&object, 1));
}

template <class T>
requires std::is_trivially_copyable_v<T> MutableBytes mutable_bytes_of(T &object) {
  return std::as_writable_bytes(std::span(&object, 1));
}

// These two stand for std::bit_cast and std::make_unique_for_overwrite, which gcc 10 lacks.
template <class To, class From>
requires(sizeof(To) == sizeof(From) && std::is_trivially_copyable_v<To> &&
         std::is_trivially_copyable_v<From>) To bit_cast(const From &from) {
  To to;
  std::memcpy(static_cast<void *>(&to), &from, sizeof to);
  return to;
}

inline std::unique_ptr<std::byte[]> uninitialised_bytes(std::size_t size) {
  return std::unique_ptr<std::byte[]>(new std::byte[size]);
}

inline bool overlap(Bytes one, Bytes other) {
  const auto start = [](Bytes bytes) { return reinterpret_cast<std::uintptr_t>(bytes.data()); };
  return !one.empty() && !other.empty() &&
         (start(one) - start(other) < other.size() || start(other) - start(one) < one.size());
}

// Wraps around if `inner` begins before `outer`.
inline std::size_t offset_in(Bytes outer, const volatile void *inner) {
  return reinterpret_cast<std::uintptr_t>(inner) - reinterpret_cast<std::uintptr_t>(outer.data());
}

inline bool encloses(Bytes outer, const volatile void *inner, std::size_t size) {
  const std::size_t offset = offset_in(outer, inner);
  return offset < outer.size() && size <= outer.size() - offset;
}
inline bool encloses(Bytes outer, Bytes inner) {
  return encloses(outer, inner.data(), inner.size());
}

// Removes a T from the front of received bytes, if they hold one.
template <class T>
std::optional<T> take(Bytes &bytes) {
  if (bytes.size() < sizeof(T))
    return std::nullopt;
  T object;
  std::memcpy(static_cast<void *>(&object), bytes.data(), sizeof(T));
  bytes = bytes.subspan(sizeof(T));
  return object;
}

// Every tag is derived from one of these.
enum TagRoot : std::uint64_t {
  world_team = 1,
  shared_team,
  active_sets,
  offers,
  listed_teams,
  task_queues,
  initial_team_of_images
};

// A tag for something that `parent` and `detail` identify together. (SplitMix64's mixing step.)
constexpr std::uint64_t derive_tag(std::uint64_t parent, std::uint64_t detail) {
  std::uint64_t tag = parent + (detail + 1) * 0x9e3779b97f4a7c15;
  tag = (tag ^ (tag >> 30)) * 0xbf58476d1ce4e5b9;
  tag = (tag ^ (tag >> 27)) * 0x94d049bb133111eb;
  return (tag ^ (tag >> 31)) << 1;
}

// `count` blocks of `block` bytes, whose starts are a fixed number of bytes apart on each side.
struct Strides {
  std::size_t block;
  std::size_t count;
  std::ptrdiff_t dest;
  std::ptrdiff_t source;

  bool is_contiguous() const { return dest == source && static_cast<std::size_t>(dest) == block; }
  std::size_t total() const { return saturating_product(block, count); }
};

enum class AtomicOp : std::uint8_t {
  fetch,
  swap,
  compare_swap,
  add,
  bit_and,
  bit_or,
  bit_xor,
  // The extended ones, which OpenSHMEM and processors lack.
  min,
  max,
  product,
  float_add,
  logical_and,
  logical_or,
  logical_xor,
  // The word is on the left of the comparison, and `expected` on its right.
  swap_if_eq,
  swap_if_ne,
  swap_if_gt,
  swap_if_ge,
  swap_if_lt,
  swap_if_le,
  masked_swap // `expected` is the mask.
};
inline constexpr int atomic_op_count = static_cast<int>(AtomicOp::masked_swap) + 1;

constexpr bool is_extended(AtomicOp op) { return op >= AtomicOp::min; }
constexpr bool uses_expected(AtomicOp op) {
  return op == AtomicOp::compare_swap || op >= AtomicOp::swap_if_eq;
}

enum class Number : std::uint8_t { unsigned_integer, signed_integer, floating };

// An atomic operation on a word's bits. Only an extended one needs to know what number they are.
struct Atomic {
  AtomicOp op;
  std::uint8_t width; // 4 or 8 bytes, or 2 until a context has widened it
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  Number number = Number::unsigned_integer;
};

} // namespace weft
