// What the coarray library asks of this one. This is not API: the types change with the source, so
// the two libraries must come from one build.
//
// Here an image is named by its PE. Unlike OpenSHMEM's, the operations of one image on another take
// effect in the order of their calls.
#pragma once

#include "am/handlers.hpp"
#include "diagnose/activity.hpp"
#include "p2p/transfer.hpp"
#include "rma/operation.hpp"

#include <weft/constants.h>

namespace weft::diagnose {
class Entry;
}

namespace weft::api {

// The 32-bit words of atomics, events and locks.
using AtomicWord = std::uint32_t;

// One collective subroutine's work, in place.
struct Subroutine {
  MutableBytes data;
  int root = 0;                              // For a broadcast.
  const p2p::Reduction *reduction = nullptr; // For an operator that commutes.
  // For any other operator. It must set `left` to the result.
  std::function<void(std::byte *left, const std::byte *right)> in_order = {};
};

class Images {
public:
  const WorldPe me;
  const int count;
  const bool is_observed; // If so, all that takes a Routine must lie between enter() and leave().
  const bool is_checked;

  virtual diagnose::Entry *enter(Routine, diagnose::Activity, const void *return_address) = 0;
  virtual void leave(diagnose::Entry *entry) = 0;
  virtual void fail_with(Routine, std::string_view text) = 0; // It does not return.
  // Returns once every image has called it. Until then the others can reach this one's memory.
  virtual void finalize(Routine) = 0;

  // Every member must pass the same list.
  virtual shmem_team_t create_team(std::vector<WorldPe> members, std::string name) = 0;

  // Collective. The result is null if there is no room.
  virtual std::byte *allocate(Routine, shmem_team_t team, std::size_t size, bool is_zeroed) = 0;
  virtual void free(Routine, shmem_team_t team, void *block) = 0;

  // Where a neighbour's copy of a symmetric address is mapped here. Null for any other PE.
  virtual std::byte *mapping_of(const void *address, WorldPe pe) = 0;
  // Tells the profile of data that has moved by other means than these functions.
  virtual void count_transfer(std::size_t bytes, WorldPe pe, rma::Path path) = 0;
  // Tells checking mode that an image uses blocks of its private memory on this image's behalf.
  virtual void note_access(Routine, bool writes, WorldPe owner, Bytes first_block,
                           std::size_t blocks, std::ptrdiff_t stride) = 0;

  // A put's source may be reused on return. A deferred get is over after complete().
  virtual void put(Routine, void *dest, const void *source, const Strides &, WorldPe) = 0;
  virtual void get(Routine, void *dest, const void *source, const Strides &, WorldPe,
                   rma::Completion) = 0;
  virtual void update(Routine, AtomicWord *word, AtomicOp, AtomicWord operand, WorldPe) = 0;
  virtual AtomicWord fetch(Routine, AtomicWord *word, AtomicOp, AtomicWord operand, WorldPe,
                           AtomicWord expected = 0) = 0;
  virtual void complete(Routine) = 0;
  virtual void await_count(Routine, const AtomicWord *own_word, AtomicWord least) = 0;

  // These return false if a member has stopped. The team is then of no further use.
  virtual bool barrier(Routine, shmem_team_t team) = 0;
  virtual bool perform(Routine, shmem_team_t team, const Subroutine &subroutine) = 0;
  virtual bool gather(Routine, shmem_team_t team, std::byte *all, Bytes own) = 0;

  // A signal is an empty message. With no `from`, any PE's will do. The result is the sender, or
  // nothing if that has stopped. `purpose` is for reports of hangs.
  enum class Awaiting { this_sender, any_sender }; // What the receiver will ask for.
  virtual void signal(Routine, WorldPe to, std::uint64_t tag, Awaiting) = 0;
  virtual std::optional<WorldPe> await_signal(Routine, std::optional<WorldPe> from,
                                              std::uint64_t tag, const char *purpose) = 0;

  // Active messages, as in am::Messenger.
  virtual void add_handler(am::Kind kind, am::Handler handler) = 0;
  virtual void send(WorldPe to, am::Kind kind, Bytes body) = 0;
  virtual void reply(WorldPe to, am::Kind kind, Bytes body) = 0;
  virtual void await_replies(Routine, const std::atomic<int> &unanswered, int at_most) = 0;
  // A handler may call this. Tasks run in order on one fiber, so they may wait, but not for another
  // image's task.
  virtual void start_task(std::function<void()> task) = 0;
  // A rendezvous, as in p2p::Mailbox. Both sides give the same size.
  virtual void send_data(Routine, WorldPe to, std::uint64_t tag, Bytes data) = 0;
  virtual void receive_data(Routine, WorldPe from, std::uint64_t tag, MutableBytes into) = 0;
  // From here on, neighbours' messages are handled while the program computes, as other hosts' are.
  virtual void serve_neighbours() = 0;

protected:
  Images(WorldPe me, int count, bool is_observed, bool is_checked)
      : me(me), count(count), is_observed(is_observed), is_checked(is_checked) {}
  ~Images() = default;
};

} // namespace weft::api

extern "C" {

// Initialises the library. Call it once.
[[gnu::visibility("default")]] weft::api::Images *weft_join_images();
}
