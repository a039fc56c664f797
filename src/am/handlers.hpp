// The one table of handlers for active messages.
//
// Several threads may send fragments of one kind to one PE at once. So each body of an ordinary
// kind begins with the number of its message, by which the receiver puts them together.
#pragma once

#include "am/message.hpp"

#include <functional>
#include <map>
#include <mutex>

namespace weft::am {

// It runs on whichever thread is polling, and must not wait.
using Handler = std::function<void(WorldPe from, Bytes body)>;

class Handlers {
public:
  // Any thread may call these three. A message that comes before its handler is dropped.
  void add(std::uint64_t tag, Handler handler);
  void run(std::uint64_t tag, WorldPe from, Bytes body) const;
  // Gives `send` each of the messages that carry a body, none of them longer than `largest`.
  void cut(Kind kind, Bytes body, std::size_t largest,
           const std::function<void(const Message &)> &send);

  // Takes one of those, and runs the handler if it is the last. One thread at a time may call it.
  void deliver(WorldPe from, const Message &message);

private:
  struct Entry {
    std::uint64_t tag;
    Handler handler;
  };

  // Entries never change once they are counted, so reading them takes no lock.
  std::mutex adding_;
  std::array<Entry, 32> entries_{};
  std::atomic<std::size_t> count_ = 0;

  std::atomic<std::uint64_t> numbered_ = 0;
  std::map<std::pair<WorldPe, std::uint64_t>, Packet> begun_;
};

} // namespace weft::am
