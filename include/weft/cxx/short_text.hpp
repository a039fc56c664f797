// Part of <shmem.hpp>: a short string as two words. Most string keys are short, and in this form
// they are copied, hashed and compared with no loop and no function call.
#ifndef WEFT_CXX_SHORT_TEXT_HPP
#define WEFT_CXX_SHORT_TEXT_HPP

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

namespace shmem::detail {

// The characters, then zeros, and the length in the last byte. The words are little-endian.
struct short_text {
  static constexpr std::size_t longest = 15;

  // The loads overlap, so that none reads past the end.
  explicit short_text(std::string_view text) {
    const std::size_t size = text.size();
    const auto load = [&](std::size_t at, auto word) -> std::uint64_t {
      std::memcpy(&word, text.data() + at, sizeof word);
      return word;
    };
    const auto in_place = [&](std::size_t at, auto word) { return load(at, word) << 8 * at; };
    if (size >= 8)
      words = {load(0, std::uint64_t()),
               load(size - 8, std::uint64_t()) >> 8 * (longest - size) >> 8};
    else if (size >= 4)
      words[0] = in_place(0, std::uint32_t()) | in_place(size - 4, std::uint32_t());
    else if (size > 0)
      words[0] = in_place(0, std::uint8_t()) | in_place(size / 2, std::uint8_t()) |
                 in_place(size - 1, std::uint8_t());
    words[1] |= std::uint64_t{size} << 56;
  }

  explicit operator std::string() const {
    return std::string(reinterpret_cast<const char *>(words.data()), words[1] >> 56);
  }
  bool operator==(const short_text &other) const {
    return words[0] == other.words[0] && words[1] == other.words[1];
  }

  std::array<std::uint64_t, 2> words{};
};

} // namespace shmem::detail

template <>
struct std::hash<shmem::detail::short_text> {
  std::size_t operator()(const shmem::detail::short_text &text) const {
    const std::uint64_t second = text.words[1] * 0x9e3779b97f4a7c15;
    return text.words[0] + (second ^ second >> 32);
  }
};

#endif
