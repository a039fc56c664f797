// A doubly linked list whose links are members of its elements. An element can be on several lists,
// and leave any of them in constant time. The list owns nothing.
#pragma once

#include <cstddef>

namespace weft {

template <class T>
struct ListLinks {
  T *previous = nullptr;
  T *next = nullptr;
};

template <class T, ListLinks<T> T::*Links>
class IntrusiveList {
public:
  bool empty() const { return !first_; }
  T *front() const { return first_; }
  static T *after(const T &element) { return (element.*Links).next; }

  void push_back(T &element) {
    element.*Links = {last_, nullptr};
    (last_ ? (last_->*Links).next : first_) = &element;
    last_ = &element;
  }

  void erase(T &element) {
    const auto [previous, next] = element.*Links;
    (previous ? (previous->*Links).next : first_) = next;
    (next ? (next->*Links).previous : last_) = previous;
  }

private:
  T *first_ = nullptr;
  T *last_ = nullptr;
};

} // namespace weft
