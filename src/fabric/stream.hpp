// The ordered, acknowledged flow of batches between this PE and one peer, in both directions.
// Every context and every message shares it, and it has the only sequence numbers in Weft.
//
//   sender                                    receiver
//     | -- batch 7 ---------------------------> |  kept, since 6 has not come
//     | -- batch 6 ---------------------------> |  applies 6, then 7
//     | <-------------- reply to 6: its reads - |  at once
//     | <-------------- acknowledgement: 8 ---- |  on its own next packet, or at its next poll
//
// At most `window` batches are unacknowledged, which bounds what the receiver keeps and how many
// replies it owes. Replies and acknowledgements are not numbered, so they never wait for room. A
// receiver applies each batch as it comes, whatever its program is doing, so the window always
// reopens.
#pragma once

#include "fabric/batch.hpp"

#include <map>

namespace weft::fabric {

class Network;

// Any thread may call anything here.
class Stream {
public:
  static constexpr std::uint32_t window = 32;

  struct Header {
    enum Kind : std::uint32_t { batch, batch_to_acknowledge, reply, acknowledgement };
    Kind kind;
    std::uint32_t number;  // Of the batch, or of the one that a reply is to. Numbers wrap around.
    std::uint32_t applied; // So many of the other side's batches.
  };

  Stream(Network &network, WorldPe peer) : network_(network), peer_(peer) {}

  // Takes the first of the list. This makes no call to the transport, so that the caller may hold a
  // lock. transmit() must follow.
  void enqueue_first(Batches &list);
  void transmit();

  // Never waits: a message for which the window has no room is queued.
  void send(Topic topic, Bytes head, Bytes body);

  // Messages draw an acknowledgement only now and then. This asks for one, and returns the count to
  // pass to has_acknowledged().
  std::uint32_t ask_for_acknowledgement();
  bool has_acknowledged(std::uint32_t count);
  bool is_idle();

  void on_packet(Bytes packet);
  void send_owed_acknowledgement();

private:
  void send_packet(Header::Kind kind, std::uint32_t number, Bytes first = {}, Bytes second = {},
                   Bytes third = {});
  void receive(const Header &header, Bytes records);
  bool apply(Bytes records, bool wants_acknowledgement);
  void take_acknowledgement(const Header &header, Bytes reply);

  Network &network_;
  const WorldPe peer_;

  SpinLock send_lock_;
  Batches queued_;
  Batches unfinished_; // Those with an owner.
  std::uint32_t sent_ = 0;
  std::uint32_t acknowledged_ = 0;

  struct Early {
    std::vector<std::byte> records;
    bool wants_acknowledgement;
  };
  SpinLock receive_lock_;
  std::map<std::uint32_t, Early> early_;
  std::atomic<std::uint32_t> applied_ = 0;
  std::atomic<bool> owes_acknowledgement_ = false;
};

} // namespace weft::fabric
