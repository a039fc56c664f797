// The way to a PE on this host: its express line, its inbox, and a backlog for when that is full.
#pragma once

#include "am/message.hpp"
#include "node/inbox.hpp"

#include <functional>
#include <list>
#include <optional>

namespace weft::am {

// This PE's place in the job, and the way to its neighbours' memory.
struct Host {
  WorldPe me;
  int job_size;
  std::span<const WorldPe> neighbours; // Ascending, with this PE among them.
  std::function<node::Inbox &(std::size_t index)> inbox_at;

  bool has(WorldPe pe) const { return std::ranges::binary_search(neighbours, pe); }
  std::size_t index_of(WorldPe neighbour) const {
    return std::ranges::lower_bound(neighbours, neighbour) - neighbours.begin();
  }
  node::Inbox &inbox_of(WorldPe neighbour) const { return inbox_at(index_of(neighbour)); }
};

// One thread at a time may use it.
class Neighbour {
public:
  // The indices are those on the host.
  Neighbour(node::Inbox &ours, std::size_t our_index, node::Inbox &theirs, std::size_t their_index)
      : inbox_(theirs, our_index), doorbell(theirs.doorbell) {
    const auto [low, high] = std::minmax(our_index, their_index);
    if (auto &lines = (low == our_index ? ours : theirs).express_lines; high - low <= lines.size())
      express.emplace(lines[high - low - 1], low == our_index ? 0 : 1);
  }

  // If it fails, the message must join the backlog.
  [[gnu::always_inline]] bool try_send(const node::Message &message, bool will_be_polled) {
    return try_express(message, will_be_polled) || (backlog_.empty() && try_inbox(message));
  }
  [[gnu::always_inline]] bool try_express(const node::Message &message, bool will_be_polled) {
    return backlog_.empty() && express && express->try_send(message, will_be_polled);
  }
  void add_to_backlog(const node::Message &message) { backlog_.emplace_back(message); }

  bool has_backlog() const { return !backlog_.empty(); }

  // Returns how many have left.
  std::size_t push_backlog() {
    std::size_t count = 0;
    for (; has_backlog(); backlog_.pop_front(), ++count)
      if (!try_inbox(backlog_.front().get()))
        break;
    return count;
  }

private:
  bool try_inbox(const node::Message &message) {
    if (!inbox_.try_send(message))
      return false;
    if (express)
      express->note_sent_by_inbox(message);
    return true;
  }

  node::InboxWriter inbox_;
  std::list<KeptMessage> backlog_;

public:
  Doorbell &doorbell;
  std::optional<node::Express> express; // Only between PEs whose indices are close.
};

} // namespace weft::am
