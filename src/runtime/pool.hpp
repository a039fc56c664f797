#pragma once

#include <deque>

namespace weft::runtime {

// The objects behind handles. Their memory is never freed, and one is used again only after many
// others have been given back, so a stale handle leads to an object that can say it was destroyed.
template <class T>
class Pool {
public:
  T &take() {
    if (unused_.size() <= resting)
      return all_.emplace_back();
    T &object = *unused_.front();
    unused_.pop_front();
    return object;
  }

  void give_back(T &object) { unused_.push_back(&object); }

  // The unused ones too.
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

private:
  static constexpr std::size_t resting = 64;

  std::deque<T> all_;
  std::deque<T *> unused_;
};

} // namespace weft::runtime
