#pragma once

#include "comm/link.hpp"

#include <list>

namespace weft::comm {

// A PE's letters to itself. It takes any number and any size, since nobody else could make room.
class SelfLink final : public Link {
public:
  SelfLink() : Link(any_size, any_size) {}

  bool try_send(const Letter &letter) override {
    letters_.emplace_back(letter);
    return true;
  }
  std::optional<Letter> peek() override {
    return letters_.empty() ? std::nullopt : std::optional(letters_.front().letter());
  }
  void pop() override { letters_.pop_front(); }
  bool is_abandoned() override { return false; }
  void report_hold_up() override {}

private:
  std::list<KeptLetter> letters_;
};

} // namespace weft::comm
