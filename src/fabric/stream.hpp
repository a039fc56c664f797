// The ordered, acknowledged flow of batches between this PE and one peer, in both directions.
// All operations and messages share it, and it has the only sequence numbers in Weft.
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
//
// A small batch may go as a datagram; see datagrams.hpp. Only such a batch may be answered by one,
// since only its sender will ask again.
#pragma once

#include "base/deadlines.hpp"
#include "fabric/batch.hpp"
#include "fabric/datagrams.hpp"

#include <map>

namespace weft::fabric {

class Network;

// Any thread may call anything here.
class Stream final : Timer {
public:
  static constexpr std::uint32_t window = 32;
  // Numbers wrap around early, so that every job that is tested crosses the wrap.
  static constexpr std::uint32_t first_number = UINT32_MAX - window / 4;

  struct Header {
    enum Kind : std::uint32_t { batch, batch_to_acknowledge, reply, acknowledgement };
    bool is_batch() const { return kind == batch || kind == batch_to_acknowledge; }

    Kind kind;
    std::uint32_t number;  // Of the batch, or of the one that a reply is to.
    std::uint32_t applied; // The other side's batches before this number have been.
  };

  static bool fits_datagram(const Transport &transport, std::size_t size) {
    return sizeof(Header) + size <= transport.capabilities.largest_datagram;
  }

  Stream(Network &network, WorldPe peer);

  // Takes the first of the list. This makes no call to the transport, so that the caller may hold a
  // lock. transmit() must follow.
  void enqueue_first(Batches &list);
  void transmit();

  // Never waits: a message for which the window has no room is queued.
  void send(Target addressee, Bytes head, Bytes body);

  // Messages draw an acknowledgement only now and then. This asks for one, and returns the count to
  // pass to has_acknowledged().
  std::uint32_t ask_for_acknowledgement();
  bool has_acknowledged(std::uint32_t count);
  bool is_idle();

  void on_packet(Bytes packet, Delivery delivery);
  void send_owed_acknowledgement();

private:
  // What a packet is, and how it travels.
  struct Label {
    Header::Kind kind;
    std::uint32_t number;
    Delivery delivery;
  };
  // How an acknowledgement is owed. With neither of the last two, a datagram may bring it later.
  enum Debt : unsigned { owed = 1, promptly = 2, reliably = 4, has_lingered = 8 };

  // These two need the send lock.
  Label label_batch(std::initializer_list<Bytes> parts, bool is_awaited);
  std::uint32_t first_unfinished() const;

  void send_packet(Label label, Bytes first = {}, Bytes second = {}, Bytes third = {},
                   Bytes lent = {});
  // Resends overdue datagrams, and acknowledges those that no packet of this side's has. While the
  // program polls, that waits for one more deadline.
  void on_deadline(Clock::time_point now, Program program) override;
  void set_timer();
  void take_acknowledgement(const Header &header, Bytes reply, Delivery delivery);

  // These need the receive lock.
  void receive(Label label, Bytes records);
  bool apply(Label label, Bytes records);
  void answer_again(std::uint32_t number);
  void owe_acknowledgement(unsigned debt);

  Network &network_;
  const WorldPe peer_;

  SpinLock send_lock_;
  Batches queued_;
  Batches unfinished_; // Those with an owner.
  std::uint32_t sent_ = first_number;
  std::uint32_t acknowledged_ = first_number;
  SentDatagrams datagrams_;

  struct Early {
    Label label;
    std::vector<std::byte> records;
  };
  AdaptiveMutex receive_lock_;
  std::map<std::uint32_t, Early> early_;
  KeptReplies replies_;
  std::atomic<std::uint32_t> applied_ = first_number;
  std::atomic<unsigned> debt_ = 0;
};

} // namespace weft::fabric
