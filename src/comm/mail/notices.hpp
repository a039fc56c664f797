// The queue of notices that puts and gets have left.
//
// A neighbour's notice is a letter. One from another host rides in the batch behind its data, where
// nothing can refuse it. So its sender counts them, and this PE sends it credit for those drawn.
#pragma once

#include "comm/mail/outgoing.hpp"
#include "comm/mail/senders.hpp"

#include <deque>

namespace weft::comm {

struct Notice {
  WorldPe from;
  std::uint64_t id;
};

class Notices {
public:
  // Call before the fabric starts.
  Notices(PostOffice &post, Outgoing &outgoing);

  std::optional<Notice> take();

  // Whether one more notice may be sent to a PE on another host. If so, it is counted.
  bool try_use_credit(WorldPe to);

  // Lets the senders of all that has come go on, drawn or not.
  void credit_all();

  void clear();

private:
  struct Account {
    std::uint64_t sent = 0; // These two are of notices to the other PE.
    std::uint64_t credit = 0;
    std::uint64_t arrived = 0;
    std::uint64_t drawn = 0;
    std::uint64_t credited = 0;
  };

  std::optional<Notice> take_remote();
  std::optional<Notice> take_neighbours();

  PostOffice &post_;
  Outgoing &outgoing_;

  SpinLock drawing_;
  Senders senders_;
  bool remote_first_ = false;

  SpinLock lock_; // The fabric's handler takes this, so nothing is sent under it.
  std::deque<Notice> remote_;
  std::unordered_map<WorldPe, Account> accounts_;
};

} // namespace weft::comm
