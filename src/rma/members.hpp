// The PEs of a team or active set, in order.
#pragma once

#include "base/types.hpp"

#include <algorithm>
#include <vector>

namespace weft::rma {

// Every nth PE of the world, or of a list. Its size does not grow with the team's.
class Members {
public:
  constexpr Members() = default;
  explicit Members(int world_size) : size_(world_size) {}
  explicit Members(const std::vector<WorldPe> &list) : list_(&list), size_(std::ssize(list)) {}

  int size() const { return size_; }

  WorldPe operator[](int rank) const {
    const int index = start_ + rank * stride_;
    return list_ ? (*list_)[index] : WorldPe(index);
  }

  std::optional<int> rank_of(WorldPe pe) const {
    int index = number(pe);
    if (list_) {
      const auto found = std::ranges::find(*list_, pe);
      if (found == list_->end())
        return std::nullopt;
      index = static_cast<int>(found - list_->begin());
    }
    const int rank = (index - start_) / stride_;
    if (start_ + rank * stride_ != index || rank < 0 || rank >= size_)
      return std::nullopt;
    return rank;
  }

  // Nothing, unless every PE of the triplet is a distinct member.
  std::optional<Members> slice(int start, long stride, int size) const {
    const long last = start + stride * (size - 1L);
    if (size < 1 || (stride == 0 && size > 1) || std::min<long>(start, last) < 0 ||
        std::max<long>(start, last) >= size_)
      return std::nullopt;
    Members part = *this;
    part.start_ = start_ + start * stride_;
    part.stride_ = size == 1 ? 1 : stride_ * static_cast<int>(stride);
    part.size_ = size;
    return part;
  }

private:
  const std::vector<WorldPe> *list_ = nullptr; // Outlives every team that is cut from it.
  int start_ = 0;
  int stride_ = 1;
  int size_ = 0;
};

} // namespace weft::rma
