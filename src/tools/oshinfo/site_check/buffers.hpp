// The kinds of memory that a program transfers to and from, and the data that the checks send.
#pragma once

#include "base/types.hpp"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace weft::site {

// The bytes around a transfer, which it must leave alone. Every buffer has room for both.
inline constexpr std::size_t guard = 64;

// Globals, the stack and the const table are small: a provider may pin all globals in shmem_init.
inline constexpr std::size_t small_transfer = 64_KiB;
inline constexpr std::size_t small_buffer = guard + small_transfer + guard;

// Data that does not repeat at any power of two, so that a misplaced fragment shows.
struct Pattern {
  std::uint32_t seed;

  constexpr std::byte operator[](std::size_t index) const {
    return static_cast<std::byte>(static_cast<std::uint32_t>(index + seed) * 0x9e3779b1U >> 24);
  }

  void write(MutableBytes buffer) const;

  // Makes every byte differ from the pattern.
  void poison(MutableBytes buffer) const;

  // Describes the first wrong byte, unless `size` bytes from `start` hold the pattern and the rest
  // of the buffer is still poisoned.
  std::optional<std::string> find_error(Bytes buffer, std::size_t start, std::size_t size) const;
};

// A pattern that differs between PEs, and between rounds.
Pattern pattern_of(int pe, std::size_t round);

inline constexpr Pattern const_pattern{0};
Bytes const_table();

struct Memory {
  const char *name;
  MutableBytes bytes;

  template <class T>
  T *as() const {
    return reinterpret_cast<T *>(bytes.data());
  }
};

// Lives on the stack. Making it and destroying it are collective.
class Buffers {
public:
  // Takes less than it wants if the heap or the limit on pinned memory is short.
  Buffers();

  // What other PEs reach: the heap, if there is any, and then globals.
  const std::vector<Memory> &remote() const { return remote_; }

  // This PE's end of a transfer: other parts of the same two, and then the stack and malloc.
  const std::vector<Memory> &local() const { return local_; }

  // The most that one transfer may move, between these two or between the first of each list.
  std::size_t largest_transfer(Bytes one, Bytes other) const;
  std::size_t largest_transfer() const;

  bool has_full_heap() const;

  // So many of the largest transfers may be in flight at once.
  static constexpr int window = 4;

private:
  struct FreeSymmetric {
    void operator()(std::byte *block) const;
  };

  std::unique_ptr<std::byte, FreeSymmetric> heap_;
  std::size_t heap_size_;
  std::vector<std::byte> malloced_;
  alignas(cache_line) std::array<std::byte, small_buffer> stack_{};
  std::vector<Memory> remote_;
  std::vector<Memory> local_;
};

} // namespace weft::site
