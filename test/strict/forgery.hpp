// Damaged messages, for testing that none is acted on.
//
// With STRICT_FORGERY set, a message that holds the text "genuine" arrives behind a copy that says
// "forgery" there, and that has the named damage:
//
//   none        no other
//   first-byte  its first byte is inverted
//   preamble    the five bytes that begin eight before the text are all ones
//   truncated   its last byte is missing
//   extended    eight bytes of all ones follow it
#pragma once

#include "model.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

namespace strict {

inline std::optional<std::vector<std::byte>> forge(Bytes message) {
  static const char *const setting = std::getenv("STRICT_FORGERY");
  if (!setting)
    return std::nullopt;
  const auto bytes = [](std::string_view text) { return std::as_bytes(std::span(text)); };
  std::vector<std::byte> copy(message.begin(), message.end());
  const auto wanted = bytes("genuine");
  const auto text = std::search(copy.begin(), copy.end(), wanted.begin(), wanted.end());
  if (text == copy.end())
    return std::nullopt;
  std::ranges::copy(bytes("forgery"), text);

  const std::string_view damage = setting;
  constexpr std::byte ones{0xff};
  if (damage == "first-byte")
    copy.front() ^= ones;
  else if (damage == "preamble" && text - copy.begin() >= 8)
    std::fill_n(text - 8, 5, ones);
  else if (damage == "truncated")
    copy.pop_back();
  else if (damage == "extended")
    copy.insert(copy.end(), 8, ones);
  else
    require(damage == "none", "STRICT_FORGERY names no damage that fits");
  return copy;
}

} // namespace strict
