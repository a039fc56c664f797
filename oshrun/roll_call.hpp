// Collects where each PE is, before a job that seems to hang is ended.
#pragma once

#include "deadline.hpp"

#include <string>
#include <vector>

namespace weft::oshrun {

class RollCall {
public:
  // A PE whose text is empty is expected to answer.
  explicit RollCall(std::vector<std::string> known)
      : texts_(std::move(known)),
        deadline_(Clock::now() + std::chrono::milliseconds(3000 + 20 * texts_.size())) {}

  void on_answer(int pe, std::string text) { texts_[pe] = std::move(text); }

  Deadline deadline() const { return deadline_; }
  bool is_over() const {
    return Clock::now() >= deadline_ || std::ranges::none_of(texts_, &std::string::empty);
  }

  std::vector<std::string> texts() const {
    std::vector<std::string> all = texts_;
    std::ranges::replace(all, "",
                         "no answer; stopped, or with a SIGURG handler of the program's own");
    return all;
  }

private:
  std::vector<std::string> texts_;
  Deadline deadline_;
};

} // namespace weft::oshrun
