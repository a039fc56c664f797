#pragma once

#include <deque>

namespace weft::runtime {

// The objects behind handles. Their memory is never freed, and the longest unused is taken first,
// so a stale handle most likely leads to an object that can say it was destroyed.
template <class T>
class Pool {
public:
  T &take() {
    if (unused_.empty())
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
  std::deque<T> all_;
  std::deque<T *> unused_;
};

} // namespace weft::runtime
