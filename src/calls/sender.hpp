// The sending side of remote calls. A PE's calls to each other PE fill a batch, which travels as
// one tagged message. A call that is too long for one travels as fragments.
//
// A batch is held until it is full, or until the program waits or polls with no new call to add;
// see progress::Hold for the rest. Nothing here waits, and any thread may call anything.
//
// Handlers that call each other's PEs must not wait for each other for ever:
//
//   caller, in a handler                      target
//     | -- batches, until its credit ends ----> |
//     | -- plea ------------------------------> |  answered only while the target waits too
//     | <----------------------- more credit -- |  if the target is below its limit
//     | <--------------------------- refusal -- |  if not; the caller's backlog may then grow
#pragma once

#include "p2p/receiver.hpp"
#include "progress/hold.hpp"

namespace weft::calls {

using am::Form;
using am::Message;
using am::Traffic;

// A batch is runs of calls with one handler and one size. Each run is this, and then the payloads.
struct CallRun {
  // What a payload takes in a batch, which keeps the next one aligned.
  static std::size_t padded(std::size_t size) {
    return round_up(std::max<std::size_t>(size, 1), 8);
  }

  std::int32_t handler;
  std::uint16_t size;
  std::uint16_t count;
};
static_assert(sizeof(CallRun) == 8 && fabric::Batch::usual_size <= UINT16_MAX);

// A call that is too long for a batch begins with this, as a fragment. The others follow at
// once under a tag of their own, so that they stay unexpected until the receiver has room for them.
struct LongCall {
  std::int64_t handler;
  std::uint64_t size;
};

class Sender final : progress::Source {
public:
  explicit Sender(p2p::Receiver &receiver);

  // Before the first call. `check_backlog` is given the bytes in the backlogs before one may
  // grow, and throws if that is too much.
  void open(std::function<void(std::size_t)> check_backlog = [](std::size_t) {});

  // The hot path: the lock's owner adds to a batch that has room. If not, it does nothing.
  [[gnu::always_inline]] bool try_append(WorldPe to, int handler, Bytes payload) {
    BiasedLock::Owner *owner = lock_.lock_if_owner();
    if (!owner)
      return false;
    Lane *lane = lanes_[number(to)].get();
    const bool has_room = lane && lane->has_room(payload) && !is_time_to_glance();
    if (has_room) [[likely]]
      write(*lane, handler, payload);
    owner->unlock();
    return has_room;
  }

  // Returns whether a batch has filled. Then the caller must wait for is_clear().
  bool append(WorldPe to, int handler, Bytes payload);
  // Sends what credit allows. Returns whether nothing is left queued for the PE, and few batches
  // are for others. A handler may leave a backlog for a PE that has refused its plea.
  bool is_clear(WorldPe to, bool is_for_handler);
  // While a thread waits for that, the program does not count as idle.
  std::atomic<int> waiters = 0;

  // Returns whether anything has left.
  bool flush() { return send_held(Clock::time_point::max()); }

  std::uint64_t made() const { return made_.load(std::memory_order_relaxed); }

  // For the last finalize. Returns whether any call has been dropped.
  bool clear();

private:
  struct Batch {
    std::unique_ptr<std::byte[]> bytes;
    std::size_t size = 0;
    am::FixedTag tag = am::call_tag;
    Form form = Form::whole;
  };
  // It is held while it has any batch.
  struct Lane : progress::Held {
    bool has_room(Bytes payload) const {
      return sizeof(CallRun) + CallRun::padded(payload.size()) <=
             static_cast<std::size_t>(end - next);
    }
    bool has_sealed_batch() const { return batches.size() > (next ? 1 : 0); }

    std::byte *next = nullptr; // These are in the last batch, or null if that is sealed.
    std::byte *end = nullptr;
    CallRun *run = nullptr;
    WorldPe to{};
    bool has_pleaded = false;
    std::size_t backlog = 0; // How many batches a handler may leave here.
    std::list<Batch> batches;
  };

  // Looking at the clock costs as much as several calls.
  bool is_time_to_glance() const { return (made() + 1) % 512 == 0; }
  bool serve(progress::Occasion occasion) override;
  bool send_held(Clock::time_point held_by);

  // These need the lock.
  [[gnu::always_inline]] void write(Lane &lane, int handler, Bytes payload) {
    const std::size_t size = payload.size();
    if (lane.run && lane.run->handler == handler && lane.run->size == size) [[likely]]
      ++lane.run->count;
    else
      lane.run = new (std::exchange(lane.next, lane.next + sizeof(CallRun)))
          CallRun{handler, static_cast<std::uint16_t>(size), 1};
    std::byte *place = std::exchange(lane.next, lane.next + CallRun::padded(size));
    __builtin_prefetch(place + 2 * shortest_cache_line, 1);
    if (size == 8) {
      std::memcpy(place, payload.data(), 8);
    } else if (size == 16) {
      std::memcpy(place, payload.data(), 16);
    } else {
      std::memset(lane.next - 8, 0, 8); // The padding is sent too.
      node::copy(place, payload);
    }
    made_.store(made() + 1, std::memory_order_relaxed);
  }
  bool has_too_many_lanes() const;
  void write_long_call(Lane &lane, int handler, Bytes payload, std::size_t capacity);
  void write_message(Lane &lane, const Message &message);
  void begin_batch(Lane &lane, std::size_t capacity);
  static void seal(Lane &lane);
  void set_backlog(Lane &lane, std::size_t batches);
  void plead(Lane &lane);
  bool push(Lane &lane, bool pleads);
  bool push_held(Clock::time_point held_by, bool pleads);

  p2p::Receiver &receiver_;
  am::Messenger &messenger_;

  BiasedLock lock_;
  std::vector<std::unique_ptr<Lane>> lanes_; // By PE.
  std::atomic<std::uint64_t> made_ = 0;
  std::atomic<std::uint64_t> made_at_look_ = 0;
  progress::Hold hold_;
  std::size_t lanes_with_backlog_ = 0;
  std::size_t backlog_ = 0; // Of all lanes.
  std::function<void(std::size_t)> check_backlog_;
};

} // namespace weft::calls
