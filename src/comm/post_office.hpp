// The messages that collectives are made of.
//
// A message is matched by its sender and a tag that stands for the team or active set, so a team
// has no shared state and costs nothing to make. Small and non-symmetric data travel in letters.
// Of a large symmetric buffer only the location travels: the receiver reads it in place, in one
// copy, and sends a receipt. Either way, a PE's buffers are touched only while it is in the call.
#pragma once

#include "base/error.hpp"
#include "comm/correspondent.hpp"
#include "comm/fabric_link.hpp"
#include "comm/members.hpp"
#include "comm/paths.hpp"
#include "comm/transfer.hpp"
#include "fabric/channel.hpp"

namespace weft::comm {

// One PE's part in one collective call.
struct Conversation {
  Routine routine;
  const Members &members;
  int rank;
  std::uint64_t tag; // Even. The odd one above it marks receipts.
  const std::string &team_name;
};

[[noreturn]] void fail_mismatch(const Conversation &conversation, WorldPe pe);

class PostOffice {
public:
  explicit PostOffice(const Paths &paths);

  // Does both halves at once, so a ring of PEs that all send first cannot deadlock.
  void exchange(const Conversation &conversation, const Send &send, const Receive &receive);

  // Among the members with these ranks, or among all. They must be neighbours.
  void exchange_all(const Conversation &conversation, const SendToAll &blocks,
                    std::span<const int> ranks);

  const Paths &paths() const { return paths_; }

  // Lets PEs that wait for this one in a collective know that it will never come.
  void announce_finalize();

  // Mail bears the count of finalizes before it was sent, so that none is delivered after another.
  std::uint16_t epoch() const { return epoch_; }
  void begin_next_epoch() { epoch_ = (epoch_ + 1) % (1 << 15); }

  // It never waits. An inquiry that is too long for one letter is cut short.
  bool try_send_inquiry(WorldPe to, Bytes body);
  const MessageCounts &message_counts() const { return counts_; }

  Correspondent &correspondent(WorldPe pe) {
    Correspondent *known = by_pe_[number(pe)];
    return known ? *known : make_correspondent(pe);
  }
  std::vector<Correspondent *> all_correspondents();
  std::size_t correspondent_count() const { return made_count_; }

  // Called over and over by a thread that has waited long in a collective. Set it before any does.
  std::function<void()> during_long_waits = [] {};

private:
  class Exchange;

  void post(const Conversation &conversation, WorldPe to, const Letter &letter);
  void post_when_room(const Conversation &conversation, WorldPe to, Letter letter);
  void await(const Conversation &conversation, WorldPe from, std::uint64_t tag, auto read);
  void await_whole(const Conversation &conversation, WorldPe from, MutableBytes into);

  Correspondent &make_correspondent(WorldPe pe);

  const Paths &paths_;
  fabric::Channel *channel_ = nullptr;
  MessageCounts counts_;
  std::atomic<std::uint16_t> epoch_ = 0;

  // Made on first use, so that memory grows with the peers in use.
  std::vector<std::atomic<Correspondent *>> by_pe_;
  std::mutex making_;
  std::vector<std::unique_ptr<Correspondent>> made_;
  std::atomic<std::size_t> made_count_ = 0;
};

} // namespace weft::comm
