// Every PE from which a letter may have come, in turn, so that none is starved.
#pragma once

#include "comm/post_office.hpp"

namespace weft::comm {

// One thread at a time may use it.
class Senders {
public:
  explicit Senders(PostOffice &post) : post_(post) {}

  // Offers each to `visit` until it returns true, and then starts from the next one next time.
  bool find(auto visit) {
    if (known_.empty()) // A neighbour's first letter announces itself to nobody.
      for (const WorldPe pe : post_.paths().host.neighbours())
        if (pe != post_.paths().me)
          post_.correspondent(pe);
    if (known_.size() != post_.correspondent_count())
      known_ = post_.all_correspondents();

    for (std::size_t tried = 0; tried < known_.size(); ++tried) {
      next_ = next_ + 1 < known_.size() ? next_ + 1 : 0;
      if (visit(*known_[next_]))
        return true;
    }
    return false;
  }

  // The one that find() has just stopped at is offered first again.
  void step_back() { next_ = (next_ == 0 ? known_.size() : next_) - 1; }

  void take_in() {
    find([](Correspondent &sender) {
      sender.take_in();
      return false;
    });
  }

private:
  PostOffice &post_;
  std::vector<Correspondent *> known_;
  std::size_t next_ = 0;
};

} // namespace weft::comm
