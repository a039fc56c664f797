// Applies the batches that other PEs send, in each channel's order, and answers them.
//
// What a batch reads goes back at once. A bare receipt is owed until the next poll, so that a PE
// that is about to reply, as in a ping-pong, sends one message and not two.
#pragma once

#include "base/waiting.hpp"
#include "fabric/batch.hpp"
#include "fabric/operation.hpp"

#include <map>
#include <unordered_map>

namespace weft::fabric {

struct Network;

class Inbox {
public:
  Inbox(Network &network, const SegmentRanges &segments);

  void on_batch(WorldPe from, const BatchHeader &header, Bytes records);

  // A channel with an endpoint of its own names it, to be answered there.
  void on_introduction(WorldPe from, Bytes message);

  bool owes_receipts() const { return owes_; }
  void send_receipts();

  // A receipt for the caller to carry to a PE's main endpoint. Its channel may be no_channel.
  Receipt take_receipt_for(WorldPe pe);

private:
  struct Sender {
    WorldPe pe;
    Receipt receipt;
    std::optional<fi_addr_t> own_endpoint = {};
    bool is_owed = false;
    std::map<std::uint32_t, std::vector<std::byte>> early = {}; // By number.
  };

  // These need the lock.
  Sender &sender(WorldPe pe, std::uint32_t channel);
  bool apply(Sender &sender, Bytes records);
  void answer(Sender &sender, Bytes read);
  void settle(Sender &sender);

  Network &network_;
  const SegmentRanges segments_;

  SpinLock lock_;
  std::unordered_map<std::uint64_t, Sender> senders_;
  std::vector<Sender *> owed_;
  std::atomic<bool> owes_ = false;
  std::array<std::byte, bounce_size> read_;
};

} // namespace weft::fabric
