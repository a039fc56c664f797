// Letters for which a link has no room yet. They wait here, in order, so that a sender need not
// wait for a receiver that is busy, or that is waiting for something else.
#pragma once

#include "comm/post_office.hpp"

#include <unordered_map>

namespace weft::comm {

class Outgoing {
public:
  explicit Outgoing(PostOffice &post) : post_(post) {}

  // Returns whether the letter has left. If not, it has been kept.
  bool send(WorldPe to, const Letter &letter);

  // Sends what there is room for, and returns whether there was any.
  bool push();

  void clear();

  bool is_empty() const { return waiting_ == 0; }
  bool is_full(WorldPe to);

private:
  struct Queue {
    std::list<KeptLetter> letters;
    std::size_t bytes = 0;
  };

  bool try_send(WorldPe to, const Letter &letter);

  PostOffice &post_;
  SpinLock lock_;
  std::unordered_map<WorldPe, Queue> queues_; // None is empty.
  std::atomic<std::size_t> waiting_ = 0;
};

} // namespace weft::comm
