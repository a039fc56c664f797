// Reading and writing the values that people type.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);

// The trimmed, non-empty items between separators.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string> &items, std::string_view separator);

// A whole decimal number, or nothing.
std::optional<int> parse_integer(std::string_view text);

// A size as OpenSHMEM writes it ("512", "3.1M", ".5 GiB"), rounded up to bytes, or nothing.
std::optional<std::size_t> parse_size(std::string_view text);

// "64 B", "1.5 GiB".
std::string format_size(std::size_t bytes);

// The number of single-character changes that turn one word into the other.
std::size_t edit_distance(std::string_view from, std::string_view to);

} // namespace weft
