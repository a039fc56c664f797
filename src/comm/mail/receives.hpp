// Matches messages with the receives that have been posted, the oldest first.
//
// A message stays with its sender's link until a receive wants it. A small one is a letter. Of a
// large one only an announcement comes, and the data moves when both PEs are ready, as a
// collective's does: in one copy if it is symmetric.
#pragma once

#include "base/workers.hpp"
#include "comm/mail/senders.hpp"

#include <deque>

namespace weft::comm {

struct Announcement {
  std::size_t size;
  // For this message alone. The receiver sends an empty letter with it when ready.
  std::uint64_t tag;
};

struct Envelope {
  WorldPe from;
  std::size_t size;
};

struct PostedReceive {
  enum class State { posted, announced, done };

  Routine routine;
  std::optional<WorldPe> from; // Nothing for any PE.
  MutableBytes into;
  bool is_attended; // Its thread waits, and will fetch a large message itself.

  Envelope envelope{};
  std::uint64_t tag = 0;
  std::atomic<State> state = State::posted;
};

// One side of a large message's journey.
void move_announced(PostOffice &post, Routine routine, std::uint64_t tag, const Send &send,
                    const Receive &receive);

class Receives {
public:
  Receives(PostOffice &post, Workers &workers) : post_(post), workers_(workers), senders_(post) {}

  void post(PostedReceive &receive);

  // False if it has been matched already.
  bool cancel(PostedReceive &receive);

  // Returns whether any was matched.
  bool match();
  bool is_empty() const { return waiting_ == 0; }

  // For an attended receive that has been announced.
  void fetch(PostedReceive &receive);

  // The next message that no posted receive wants.
  std::optional<Envelope> probe(std::optional<WorldPe> from);

private:
  std::deque<PostedReceive *>::iterator first_for(WorldPe from);
  bool match_from(Correspondent &sender);

  PostOffice &post_;
  Workers &workers_;
  SpinLock lock_;
  Senders senders_;
  std::deque<PostedReceive *> posted_;
  std::atomic<std::size_t> waiting_ = 0;
};

} // namespace weft::comm
