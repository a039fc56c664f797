// Keeps stripes for which the store has no room, until the rest of their bytes have come. That
// happens when PEs write small pieces in turns, and one PE is far ahead. The stripes lie in a
// nameless file beside the real one, where each takes one system call in place of one for each run.
#pragma once

#include "base/kept_descriptor.hpp"
#include "io/stripe.hpp"

#include <filesystem>
#include <map>
#include <optional>

namespace weft::io {

class Shelf {
public:
  // With an empty path, it keeps nothing.
  explicit Shelf(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Returns false if it cannot, as in a folder that is read-only or full. It must not have a stripe
  // of that index.
  bool put(std::uint64_t index, const Stripe &stripe);
  // Into an empty stripe. Returns false if the stripe could not be read, and so is lost.
  bool take(std::uint64_t index, Stripe &into);

  // Zero if it does not have the stripe.
  std::size_t written_count(std::uint64_t index) const {
    const auto found = kept_.find(index);
    return found == kept_.end() ? 0 : found->second.written_count;
  }
  std::optional<std::uint64_t> first() const {
    return kept_.empty() ? std::nullopt : std::optional(kept_.begin()->first);
  }

private:
  struct Kept {
    std::uint64_t place;
    std::size_t written_count, begin, end;
  };

  bool open();

  const std::filesystem::path folder_;
  KeptDescriptor file_; // Open only while it has stripes, so that its space is given back.
  std::map<std::uint64_t, Kept> kept_;
  std::vector<std::uint64_t> free_places_;
};

} // namespace weft::io
